package qr

import (
	"encoding/base32"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/totp"
)

const (
	exportScheme = "otpauth-migration"
	maxExport    = 1 << 20 // bytes
)

// The fields of Google Authenticator's MigrationPayload message, and of each account in it.
const (
	fieldAccount = 1

	fieldSecret    = 1
	fieldName      = 2
	fieldIssuer    = 3
	fieldAlgorithm = 4
	fieldDigits    = 5
	fieldType      = 6
)

// What the values of an account's enumerations mean in a URI. Zero is "unspecified".
var (
	algorithms  = []string{"SHA1", "SHA1", "SHA256", "SHA512", "MD5"}
	digitCounts = []string{"6", "6", "8", "7"}
	types       = []string{"totp", "hotp", "totp"}
)

var errDamaged = fmt.Errorf("%w: the export is damaged or cut short", totp.ErrInvalidKey)

// ParseExport returns the keys in an otpauth-migration:// URI, which is what Google Authenticator's
// "Transfer accounts" QR code holds. A large export spans several codes: read each.
//
// Accounts that make no time-based codes, such as counter-based ones, are left out; it is an error
// when that leaves none. Errors match [totp.ErrInvalidKey] and never quote the URI.
func ParseExport(uri string) ([]*totp.Key, error) {
	payload, err := exportPayload(uri)
	if err != nil {
		return nil, err
	}
	fields, ok := parseMessage(payload)
	if !ok {
		return nil, errDamaged
	}
	var keys []*totp.Key
	refusal := fmt.Errorf("%w: the export holds no account", totp.ErrInvalidKey)
	for _, f := range fields {
		if f.number != fieldAccount {
			continue
		}
		account, ok := parseMessage(f.bytes)
		if !ok {
			return nil, errDamaged
		}
		key, err := totp.Parse(accountURI(account))
		if err != nil {
			refusal = fmt.Errorf("no account of the export is usable: %w", err)
			continue
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, refusal
	}
	return keys, nil
}

func exportPayload(uri string) ([]byte, error) {
	if len(uri) > maxExport {
		return nil, fmt.Errorf("%w: the export is over %d MiB", totp.ErrInvalidKey, maxExport>>20)
	}
	if human.Scheme(uri) != exportScheme {
		return nil, fmt.Errorf("%w: an export starts with %s://; for a single key use totp.Parse", totp.ErrInvalidKey, exportScheme)
	}
	_, data, _ := strings.Cut(human.Trim(uri), "data=")
	data, _, _ = strings.Cut(data, "&")
	data, escapeErr := url.PathUnescape(strings.NewReplacer("\r", "", "\n", "").Replace(data))
	// On its way, a plus sign may have been read as a space, or the alphabet made URL-safe.
	data = strings.NewReplacer(" ", "+", "-", "+", "_", "/", "=", "").Replace(data)
	payload, err := base64.RawStdEncoding.DecodeString(data)
	if errors.Join(escapeErr, err) != nil {
		return nil, errDamaged
	}
	return payload, nil
}

// accountURI writes an exported account as the URI that would have enrolled it.
func accountURI(account []field) string {
	kind, name, query := types[0], "", url.Values{}
	for _, f := range account {
		switch f.number {
		case fieldSecret:
			query.Set("secret", base32.StdEncoding.EncodeToString(f.bytes))
		case fieldName:
			name = string(f.bytes)
		case fieldIssuer:
			query.Set("issuer", string(f.bytes))
		case fieldAlgorithm:
			query.Set("algorithm", f.oneOf(algorithms))
		case fieldDigits:
			query.Set("digits", f.oneOf(digitCounts))
		case fieldType:
			kind = f.oneOf(types)
		}
	}
	return "otpauth://" + kind + "/" + url.PathEscape(name) + "?" + query.Encode()
}

// A field is one field of a protocol buffer message.
type field struct {
	number protowire.Number
	bytes  []byte
	varint uint64
}

func (f field) oneOf(names []string) string {
	if f.varint >= uint64(len(names)) {
		return "unknown"
	}
	return names[f.varint]
}

func parseMessage(message []byte) (fields []field, ok bool) {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil, false
		}
		_, _, tagSize := protowire.ConsumeTag(message)
		f := field{number: number}
		switch kind {
		case protowire.BytesType:
			f.bytes, _ = protowire.ConsumeBytes(message[tagSize:])
		case protowire.VarintType:
			f.varint, _ = protowire.ConsumeVarint(message[tagSize:])
		}
		fields, message = append(fields, f), message[size:]
	}
	return fields, true
}
