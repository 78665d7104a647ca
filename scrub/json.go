package scrub

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/internal/masking/match"
)

// JSON returns a copy of doc with every secret masked in its keys, strings and numbers. The result
// is valid JSON, in which a masked number has become a string and all else is as it was written.
// Where a secret spans several values, as a list of bytes does, each of them becomes the mask.
//
// If doc is not one valid JSON value, the error gives the offset of the fault and none of the text.
// Such text can still go through [Scrubber.Bytes].
func (s *Scrubber) JSON(doc []byte) ([]byte, error) {
	if !json.Valid(doc) {
		return nil, invalidJSON(doc)
	}
	out, copied := make([]byte, 0, len(doc)), 0
	secrets := match.Find(s.patterns(), doc)
	for token := range scalars(doc) {
		text, content := decodeScalar(doc, token)
		for len(secrets) > 0 && secrets[0].End <= content.Start {
			secrets = secrets[1:]
		}
		masked := s.maskText()
		if !reachesOut(secrets, token, content) {
			if masked = s.String(text); masked == text {
				continue
			}
		}
		out = append(append(out, doc[copied:token.Start]...), quoteJSON(masked)...)
		copied = token.End
	}
	return append(out, doc[copied:]...), nil
}

// reachesOut reports whether one of the secrets has bytes both in content and outside its token.
func reachesOut(secrets []match.Span, token, content match.Span) bool {
	for _, secret := range secrets {
		if secret.Start >= content.End {
			break
		}
		if secret.Start < token.Start || secret.End > token.End {
			return true
		}
	}
	return false
}

// scalars yields the keys, strings and numbers of a valid document. Unlike a json.Decoder's
// tokens, they tell where they begin, so that what lies between them can be kept.
func scalars(doc []byte) iter.Seq[match.Span] {
	return func(yield func(match.Span) bool) {
		for start, end := 0, 1; start < len(doc); start, end = end, end+1 {
			switch b := doc[start]; {
			case b == '"':
				for ; doc[end] != '"'; end++ {
					if doc[end] == '\\' {
						end++
					}
				}
				end++
			case b == '-' || '0' <= b && b <= '9':
				end = len(doc) - len(bytes.TrimLeft(doc[start:], "0123456789+-.eE"))
			default:
				continue
			}
			if !yield(match.Span{Start: start, End: end}) {
				return
			}
		}
	}
}

// decodeScalar returns the text of a string or a number, and its place without any quotes.
func decodeScalar(doc []byte, token match.Span) (text string, content match.Span) {
	raw := doc[token.Start:token.End]
	if raw[0] != '"' {
		return string(raw), token
	}
	content = match.Span{Start: token.Start + 1, End: token.End - 1}
	if bytes.IndexByte(raw, '\\') < 0 {
		return string(doc[content.Start:content.End]), content
	}
	var decoded string
	_ = json.Unmarshal(raw, &decoded) // the document is valid
	return decoded, content
}

func quoteJSON(text string) []byte {
	quoted, _ := human.JSON(text) // every string has an encoding
	return quoted
}

// invalidJSON says where doc goes wrong. The decoder's own error would quote from it.
func invalidJSON(doc []byte) error {
	offset := int64(len(doc))
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(doc, new(json.RawMessage))); ok {
		offset = syntax.Offset
	}
	return fmt.Errorf("scrub: not valid JSON at byte %d of %d; use Bytes for other text", offset, len(doc))
}
