package mcpproxy

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/totp/qr"
)

const (
	droppedNote = "An image was left out, since it could show a secret. Use a snapshot of the page."
	showsQRCode = "the page shows the QR code of a 2FA key"
	// setUpReach is how much of each end of a long page is searched for the set-up of a second factor. A
	// dialog for that stands at an end.
	setUpReach = 32 << 10
)

var (
	// pictureTool matches the names of the tools that save a picture of the page.
	pictureTool = pattern(`(?i)screenshot|pdf|annotate`)
	pictureFile = pattern(`(?i)\.(png|jpe?g|webp|gif|pdf)$`)
)

// imagesIn returns the pieces of a result's content that are pictures.
func imagesIn(result *value) []*value {
	return slices.DeleteFunc(slices.Clone(result.get("content").list()), func(content *value) bool {
		return !isImage(content) && !isImage(content.get("resource"))
	})
}

func isImage(v *value) bool {
	return v.get("type").text() == "image" || v.get("blob") != nil && strings.HasPrefix(v.get("mimeType").text(), "image/")
}

// checkPictures withholds the pictures of a result if the page shows a credential, and deletes their files.
// The page may have changed since it was checked.
func (p *proxy) checkPictures(ctx context.Context, c *call, result *value, r report) error {
	var pictures [][]byte
	var paths []string
	for _, image := range imagesIn(result) {
		data, _ := base64.StdEncoding.DecodeString(image.get("data").text() + image.get("resource", "blob").text())
		pictures = append(pictures, data)
	}
	if pictureTool().MatchString(c.tool()) {
		paths = slices.DeleteFunc(p.files.writtenBy(c, r), func(path string) bool { return !pictureFile().MatchString(path) })
	}
	if len(pictures) == 0 {
		for _, path := range paths {
			data, _ := os.ReadFile(path)
			pictures = append(pictures, data)
		}
	}
	if len(pictures) == 0 {
		if u, ok := c.browser.(*unknown); ok {
			u.remember(r.page.PageText)
		}
		return nil
	}

	_, reason := p.checkPage(ctx, c)
	if reason == "" && slices.ContainsFunc(pictures, func(picture []byte) bool { return p.enrolFrom(c, picture) }) {
		reason = showsQRCode
	}
	if reason == "" {
		return nil
	}
	result.remove("structuredContent")
	result.set("content", arrayOf(textContent(withheld(reason))))
	var failures []error
	for _, path := range paths {
		failures = append(failures, os.Remove(path))
	}
	return errors.Join(failures...)
}

// reasonNotToTake checks the page before a picture is taken of it, since the server may keep copies of one,
// as in its session log. It returns "" if the call may go ahead.
func (p *proxy) reasonNotToTake(ctx context.Context, c *call) string {
	if !isKnown(c.browser) || !pictureTool().MatchString(c.tool()) {
		return ""
	}
	v, reason := p.checkPage(ctx, c)
	if reason != "" || !v.HasSquare {
		return reason
	}
	// The model's own picture may hold only a part of the code, or be in a format that is not read here.
	whole, err := c.browser.photograph(ctx, c)
	switch {
	case err != nil:
		return fmt.Sprintf("the page could not be checked for a QR code (%v)", err)
	case p.enrolFrom(c, whole):
		return showsQRCode
	}
	return ""
}

// checkPage returns what the page shows, and the reason to withhold its picture if its text gives one.
func (p *proxy) checkPage(ctx context.Context, c *call) (v view, reason string) {
	v, err := c.browser.look(ctx, c)
	if err != nil {
		return v, fmt.Sprintf("the page could not be checked for credentials (%v)", err)
	}
	c.note(p.Run.Enrol(v.Text))
	if what, ok := p.Run.Exposes(v.Text); ok {
		return v, "the page shows " + what
	}
	return v, ""
}

func withheld(reason string) string {
	return "The picture is withheld, since " + reason + ". Use a snapshot of the page, in which credentials are hidden."
}

// enrolFrom stores the 2FA keys of the QR codes in a picture, and reports whether there were any.
func (p *proxy) enrolFrom(c *call, picture []byte) bool {
	keys, _ := qr.Decode(bytes.NewReader(picture))
	for _, key := range keys {
		c.note(p.Run.Enrol(key.RevealURI()))
	}
	return len(keys) > 0
}

// enrolByQRCode looks for a QR code on a page that seems to set up an authenticator, and shows no key as text.
func (p *proxy) enrolByQRCode(ctx context.Context, c *call, page string) {
	page = strings.ToLower(ends(page, setUpReach))
	words := []string{" qr", `"qr`, "qr ", "qr-", "qrコ", "qr코", "二维码", "authenticator", "two-factor", "two-step", "2-step", " 2fa", `"2fa`, "totp"}
	if !isKnown(c.browser) || !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(page, word) }) {
		return
	}
	// If this fails, the model can still ask the page for the key as text.
	if v, err := c.browser.look(ctx, c); err == nil && v.HasSquare {
		whole, _ := c.browser.photograph(ctx, c)
		p.enrolFrom(c, whole)
	}
}
