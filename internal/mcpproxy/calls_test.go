package mcpproxy_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image/png"
	"strconv"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pquerna/otp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/mcpproxy"
)

const wall = "Sorry, you have been blocked\nYou are unable to access shop.example\nCloudflare Ray ID: 8f2a61c0de4b1a77"

func arguments(t *testing.T, texts ...string) []mcpproxy.Argument {
	t.Helper()
	all := make([]mcpproxy.Argument, len(texts))
	for i, text := range texts {
		require.NoError(t, all[i].UnmarshalText([]byte(text)))
	}
	return all
}

func TestAnUnknownServerGetsValuesOnlyWhereTheUserSaid(t *testing.T) {
	p := newProxy(t, "other")
	p.Typed, p.Opened = arguments(t, "fill:text", "fill:fields.text", "fill:text"), arguments(t, "go:url")
	p.connect(t)

	for _, tc := range []struct {
		tool string
		args serverArgs
		want string
	}{
		{"browser_type", serverArgs{Text: "{{secrets.PASSWORD}}"}, "--type-in browser_type:text"},
		{"fill", serverArgs{Target: "{{secrets.PASSWORD}}"}, "not expanded in the argument target"},
		{"fill", serverArgs{Text: "{{secrets.BOUND}}"}, "could not be learnt"},
		{"fill", serverArgs{Text: "{{secret.PASSWORD}}"}, "Write one of these exactly"},
		{"browser_type", serverArgs{Text: "{{secret.PASSWORD}}"}, "Write one of these exactly"},
		{"go", serverArgs{URL: "https://x.example/{{secrets.PASSWORD}}"}, "cannot be part of an address"},
		{"go", serverArgs{URL: " Java\nScript:alert(1)"}, "--allow-scripts"},
		{"go", serverArgs{URL: "https://x.example", Script: "alert(1)"}, "--allow-scripts"},
	} {
		text, isError := p.call(t, tc.tool, tc.args)
		assert.True(t, isError)
		assert.Contains(t, text, tc.want)
		require.Nil(t, p.received(t))
	}

	const placeholder = "{{secrets.PASSWORD}}"
	text, _ := p.call(t, "fill", serverArgs{Text: placeholder, Element: placeholder, Fields: []serverArgs{{Text: "a"}, {Text: placeholder}}})
	assert.Equal(t, "••••", text)
	assert.Equal(t, &serverArgs{Text: password, Element: placeholder, Fields: []serverArgs{{Text: "a"}, {Text: password}}}, p.received(t))
}

func TestABoundSecretIsRefusedWhenPlaywrightDoesNotTellTheFrame(t *testing.T) {
	p := newProxy(t, "Playwright").connect(t) // this one has no tool that could
	for _, target := range []string{"e2", "#password", ""} {
		text, isError := p.call(t, "browser_type", serverArgs{Target: target, Text: "{{secrets.BOUND}}"})
		assert.True(t, isError)
		assert.Contains(t, text, "could not be learnt")
		assert.Nil(t, p.received(t))
	}
}

func TestTheUsersArgumentsAddToThoseOfAKnownServer(t *testing.T) {
	p := newProxy(t, "Playwright")
	p.Typed = arguments(t, "fill:text")
	p.connect(t)
	for _, tool := range []string{"fill", "browser_type"} {
		p.call(t, tool, serverArgs{Text: "{{secrets.PIN}} " + tool})
		assert.Equal(t, "73518264 "+tool, p.received(t).Text)
	}
}

func TestAnUnknownServersPictureIsJudgedByItsLastResult(t *testing.T) {
	p := newProxy(t, "other").connect(t)
	picture := serverArgs{Result: json.RawMessage(`{"content": [{"type": "image", "mimeType": "image/png", "data": "PiXeLs00"}]}`)}
	p.call(t, "fill", serverArgs{Text: "Authenticator secret: " + seed})
	text, _ := p.call(t, "answer", picture)
	assert.Contains(t, text, "The picture is withheld, since the page shows a 2FA key")
	assert.NotContains(t, p.messages.String(), "PiXeLs")

	p.call(t, "fill", serverArgs{Text: "Welcome"})
	p.call(t, "answer", picture)
	assert.Contains(t, p.messages.String(), "PiXeLs")
}

func TestAPictureOfAKeysQRCodeIsWithheldAndItsFileDeleted(t *testing.T) {
	key, err := otp.NewKeyFromURL("otpauth://totp/Shop?secret=" + seed)
	require.NoError(t, err)
	code, err := key.Image(200, 200)
	require.NoError(t, err)
	var picture bytes.Buffer
	require.NoError(t, png.Encode(&picture, code))

	p := newProxy(t, "other").connect(t)
	text, _ := p.call(t, "screenshot", serverArgs{Write: "page.png", Content: picture.Bytes(), Text: "Saved as page.png"})
	assert.Regexp(t, "(?s)the QR code of a 2FA key.*{{secrets.NEW_TOTP}}", text)
	assert.NoFileExists(t, p.path("page.png"))
}

func TestScriptToolsAreWithheldUnlessAllowed(t *testing.T) {
	for _, allowed := range []bool{false, true} {
		p := newProxy(t, "other")
		p.AllowScripts = allowed
		tools := p.connect(t).tools(t)
		for _, tool := range []string{"evaluate_script", "browser_route", "mock_network"} {
			_, listed := tools[tool]
			assert.Equal(t, allowed, listed)
			_, isError := p.call(t, tool, serverArgs{})
			assert.Equal(t, !allowed, isError)
			assert.Equal(t, allowed, p.received(t) != nil)
		}
	}
}

func TestErrorsNotificationsAndLogsAreMasked(t *testing.T) {
	p := newProxy(t, "other").connect(t)
	params := &mcp.CallToolParams{Name: "leak", Arguments: serverArgs{Text: password}}
	params.SetProgressToken("90210443") // the same as a secret, by chance
	_, err := p.session.CallTool(t.Context(), params)
	assert.ErrorContains(t, err, "failed: ••••")
	p.log.Await(t, "on stderr: ••••")
	p.log.Await(t, "on stdout: ••••")
	assert.Contains(t, p.messages.String(), `"progressToken":"90210443","message":"••••"`)
	assert.NotContains(t, p.messages.String()+p.log.String(), "otter")
}

func TestEveryKindOfContentIsMasked(t *testing.T) {
	const picture = "AAAA90210443" // base64 that spells a secret by chance
	result := func(text, blob, number string) string {
		return fmt.Sprintf(`{"content": [
			{"type": "text", "text": %[1]q},
			{"type": "image", "mimeType": "image/png", "data": %[4]q},
			{"type": "resource", "resource": {"uri": "mem:a", "text": %[1]q}},
			{"type": "resource", "resource": {"uri": "mem:b", "blob": %[2]q}}],
			"structuredContent": {%[1]q: [%[3]s]}, "_meta": {"type": %[1]q}}`,
			text, base64.StdEncoding.EncodeToString([]byte(blob)), number, picture)
	}
	p := newProxy(t, "other").connect(t)
	got, err := p.session.CallTool(t.Context(), &mcp.CallToolParams{
		Name: "answer", Arguments: serverArgs{Result: json.RawMessage(result(password, "a "+password, "90210443"))},
	})
	require.NoError(t, err)
	encoded, err := json.Marshal(got)
	require.NoError(t, err)
	assert.JSONEq(t, result("••••", "a ••••", `"••••"`), string(encoded))
}

func TestImagesAreDroppedOnRequest(t *testing.T) {
	p := newProxy(t, "other")
	p.DropImages = true
	text, _ := p.connect(t).call(t, "answer", serverArgs{Result: json.RawMessage(`{"content": [
		{"type": "image", "mimeType": "image/png", "data": "PiXeLs00"},
		{"type": "resource", "resource": {"uri": "mem:a", "mimeType": "image/png", "blob": "PiXeLs00"}}]}`)})
	assert.Contains(t, text, "An image was left out")
	assert.NotContains(t, p.messages.String(), "PiXeLs")
}

func TestAKeyInAResultIsEnrolledBeforeTheModelSeesIt(t *testing.T) {
	p := newProxy(t, "other").connect(t)
	uri := strconv.Quote("otpauth://totp/Shop?secret=" + seed)
	text, _ := p.call(t, "answer", serverArgs{Result: json.RawMessage(
		`{"content": [{"type": "text", "text": "` + seed + `"}], "structuredContent": {"uri": ` + uri + `}}`)})
	assert.Contains(t, text, "{{secrets.NEW_TOTP}}")
	assert.NotContains(t, p.messages.String(), seed)
}

func TestAWallInAnUnknownServersResultIsNamed(t *testing.T) {
	p := newProxy(t, "other").connect(t)
	text, _ := p.call(t, "fill", serverArgs{Text: wall})
	assert.Regexp(t, "Blocked by Cloudflare.*Do not retry", text)
	text, _ = p.call(t, "fill", serverArgs{Text: "Sign in\nEmail\nPassword\nThis site is protected by reCAPTCHA"})
	assert.NotContains(t, text, "Blocked by")
}
