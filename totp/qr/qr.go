// Package qr reads 2FA keys from QR codes.
//
// Call [Decode] on a screenshot of the page that shows the code. [ParseExport] reads the text of a
// Google Authenticator export.
package qr

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // the formats that Decode reads
	_ "image/jpeg"
	_ "image/png"
	"io"

	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/totp"
)

const (
	maxBytes  = 64 << 20
	maxPixels = 40_000_000 // an 8K screen, or a page of 1920 by 20,000
	svgStart  = 4 << 10    // bytes in which an SVG file opens its root element
)

var (
	// ErrNoCode reports an image in which no QR code could be read.
	ErrNoCode = errors.New("no QR code found in the image")
	// ErrTooLarge reports an image of over 40 million pixels or 64 MiB.
	ErrTooLarge = errors.New("the image is too large")
)

// Decode returns the keys in the QR codes of a PNG, JPEG or GIF image: one for a set-up code, and one
// for each account of an export. The image may be a whole screenshot, light on dark, or transparent.
// QR codes that hold something else, such as a link to an app store, are passed over. For a code
// that a page draws as SVG, pass a screenshot.
//
// The error matches [ErrNoCode] when there is no QR code, [totp.ErrInvalidKey] when none holds a usable
// key, and [ErrTooLarge] past the limits, which are checked before the image is decoded.
func Decode(image io.Reader) ([]*totp.Key, error) {
	picture, err := readImage(image)
	if err != nil {
		return nil, err
	}
	var refusal error
	sawOther := false
	for texts := range scan(picture) {
		var keys []*totp.Key
		for _, text := range texts {
			found, err := keysIn(text)
			refusal = cmp.Or(refusal, err)
			sawOther = sawOther || found == nil
			keys = append(keys, found...)
		}
		if len(keys) > 0 {
			return keys, nil
		}
	}
	switch {
	case refusal != nil:
		return nil, fmt.Errorf("reading the QR code: %w", refusal)
	case sawOther:
		return nil, fmt.Errorf("%w: the QR code holds something other than an otpauth:// URI", totp.ErrInvalidKey)
	default:
		return nil, fmt.Errorf("%w: it must be whole, and at least two pixels to a square", ErrNoCode)
	}
}

// keysIn returns nothing for text that does not claim to be a key.
func keysIn(text string) ([]*totp.Key, error) {
	switch {
	case human.Scheme(text) == exportScheme:
		return ParseExport(text)
	case human.IsKeyURI(text):
		key, err := totp.Parse(text)
		if err != nil {
			return nil, err
		}
		return []*totp.Key{key}, nil
	default:
		return nil, nil
	}
}

func readImage(r io.Reader) (image.Image, error) {
	limited := &io.LimitedReader{R: r, N: maxBytes + 1}
	var head bytes.Buffer
	var picture image.Image
	size, _, err := image.DecodeConfig(io.TeeReader(limited, &head))
	if errors.Is(err, image.ErrFormat) {
		_, _ = io.CopyN(&head, limited, svgStart) // only to word the error
	}
	if err == nil {
		if int64(size.Width)*int64(size.Height) > maxPixels {
			return nil, fmt.Errorf("%w: %d by %d pixels, and the limit is %d million; crop it", ErrTooLarge, size.Width, size.Height, maxPixels/1_000_000)
		}
		picture, _, err = image.Decode(io.MultiReader(&head, limited))
	}
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("%w: the limit is %d MiB", ErrTooLarge, maxBytes>>20)
	case errors.Is(err, image.ErrFormat) && isSVG(head.Bytes()):
		return nil, fmt.Errorf("the image is an SVG, not a PNG, JPEG or GIF: pass a screenshot of the page or of the code (%w)", err)
	case err != nil:
		return nil, fmt.Errorf("reading the image as PNG, JPEG or GIF: %w", err)
	}
	return picture, nil
}

// isSVG reports whether a file starts as SVG markup does, or as a data: URL that holds some.
func isSVG(start []byte) bool {
	return bytes.Contains(start, []byte("<svg")) || bytes.Contains(start, []byte("image/svg"))
}
