package npm_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

// buildShop returns the path of the examples' application.
func buildShop(t *testing.T) string {
	t.Helper()
	shop := filepath.Join(t.TempDir(), "shop")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", shop, "../examples/playwright/shop").CombinedOutput()
	require.NoError(t, err, string(output))
	return shop
}

func (r release) testExample(t *testing.T) {
	p := r.install(t, "../examples/playwright", "SHOP_COMMAND="+buildShop(t), "LATCHKEY_SECRET_PASSWORD="+password)
	output := p.must(t, "npm test")
	assert.Contains(t, output, "1 passed")

	var all string
	for name, text := range p.files(t, "test-results", "playwright-report") {
		assert.Empty(t, shopSecrets.FindString(text), name)
		all += text
	}
	for _, masked := range []string{"password=••••", "session=••••"} {
		assert.Positive(t, strings.Count(all, masked), "the trace should hold %s", masked)
	}
	p.must(t, "latchkey scrub --check test-results playwright-report")
}

// shopSecrets matches the password, the enrolled key, the link's token and the session cookie.
var shopSecrets = regexp.MustCompile(passwordEnd + `|secret=[A-Z2-7]{32}|(session|token)=[A-Z2-7]{26}`)

func (r release) testPytest(t *testing.T) {
	p := r.install(t, "../examples/pytest", "SHOP="+buildShop(t), "PYTHON="+testenv.Python(t, "pytest, requests"),
		"LATCHKEY_SECRET_PASSWORD="+password, "no_proxy=127.0.0.1")
	output := p.must(t, `latchkey run --inbox --clean junit.xml -- sh -c '
		mkfifo started
		"$SHOP" >started &
		trap "kill $!" EXIT
		read -r _ _ url <started
		SHOP_URL=$url "$PYTHON" -m pytest --junitxml junit.xml'`)
	assert.Contains(t, output, "1 passed")
}
