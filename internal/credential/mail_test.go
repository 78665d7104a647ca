package credential_test

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/internal/credential"
)

func TestSpellingsAreThoseInTheMail(t *testing.T) {
	assert.Equal(t, []string{"481207", "481 207", "4\n8\n1\n2\n0\n7", "۴۸۱۲۰۷"},
		credential.Spellings("481207", "G-481207, 481 207, 4\n8\n1\n2\n0\n7, ۴۸۱۲۰۷; not 481 or 207, nor 4812"))
	assert.Equal(t, []string{"AB-12", "ab12", "ＡＢ１２"}, credential.Spellings("AB-12", "ab12 ＡＢ１２"))
}

func TestTheTokensOfAnActionLink(t *testing.T) {
	for path, want := range map[string][]string{
		"/accounts/password/reset/key/1-cxk2p9-9f86d081884c/":                     {"1-cxk2p9-9f86d081884c"},
		"/oauth2/action?mode=resetPassword&oobCode=Zk3v9Q&lang=en-US":             {"Zk3v9Q"},
		"/#/verify-email/550e8400-e29b-41d4-a716-446655440000":                    {"550e8400-e29b-41d4-a716-446655440000"},
		"/login?email=qa7%40shop.example&code=4812&utm_campaign=2026spring":       {"4812"},
		"/in?next=https%3A%2F%2Fshop.example%2Fv%2FZk3v9Q2m7xWp":                  {"Zk3v9Q2m7xWp"},
		"/in?next=%2Fconfirm%3Ft%3DZk3v9Q2m7xWp":                                  {"Zk3v9Q2m7xWp"},
		"/in?token=Zk3v9Q&next=/p/my-project-2026&client=web-app-1&on=2026-03-14": {"Zk3v9Q"},
		"/c/WmszdjlRMm03eA==":     {"WmszdjlRMm03eA"},
		"/c/qkzvxwmplrtbnhgfdsjy": {"qkzvxwmplrtbnhgfdsjy"},
		"/Account/ConfirmEmail?response_type=code&next=/dashboard": nil,
	} {
		link := "https://shop.example" + path
		assert.Equal(t, append(want, link), slices.Compact(credential.OfActionLink(link)))
	}
	assert.Empty(t, credential.OfActionLink("https://shop.example/"))
}

func TestOnlyLongTokensOfOtherLinksCount(t *testing.T) {
	for _, path := range []string{"/orders/58213907", "/blog/10-ways-to-keep-your-account-safe", "/help/two-factor-authentication", "/hc/en-us/articles/360001234567-Reset-your-password"} {
		assert.Empty(t, credential.OfOtherLink("https://shop.example"+path))
	}
}

func TestRandomTokensAreFound(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	raw := make([]byte, 16)
	for range 2000 {
		_, _ = random.Read(raw)
		for _, token := range []string{hex.EncodeToString(raw), base64.RawURLEncoding.EncodeToString(raw)} {
			assert.Contains(t, credential.OfOtherLink("https://shop.example/x/"+token), token)
		}
	}
}
