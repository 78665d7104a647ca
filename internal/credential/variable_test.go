package credential_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/internal/credential"
)

func TestAVariableIsTakenByItsName(t *testing.T) {
	const value = "plum-otter-banjo"
	for name := range strings.FieldsSeq(`PASSWORD E2E_PASSWORD db_pass PGPASSWORD MYSQL_PWD ADMIN_PASSWORD_2 PASSWORD_ADMIN GITHUB_TOKEN
		npm_config__authToken SECRET_KEY_BASE AWS_SECRET_ACCESS_KEY SSH_PRIVATE_KEY STRIPE_API_KEY clientSecret GPG_PASSPHRASE ADMIN_PW PASSWORD_TEST_USER`) {
		values, passedOver := credential.OfVariable(name, value)
		assert.Equal(t, []string{value}, values, name)
		assert.False(t, passedOver, name)
	}
	for name := range strings.FieldsSeq(`PWD OLDPWD AUTHOR KEYBOARD SECRETARY TOKENIZER_MODEL PASSAGE BYPASS PASS_WITH_NO_TESTS TOKEN_URL
		PASSWORD_FILE SECRET_NAME AWS_ACCESS_KEY_ID PUBLIC_KEY CACHE_KEY SSH_AUTH_SOCK XDG_SESSION_TYPE PW_TEST_REPORTER TOKEN_USER TOKEN_EXPIRE_MS`) {
		values, passedOver := credential.OfVariable(name, value)
		assert.Empty(t, values, name)
		assert.False(t, passedOver, name)
	}
}

func TestAPlainValueIsPassedOver(t *testing.T) {
	for _, value := range []string{"postgres", "Password", "keycloak", "rabbitmq", "mongodb", "postgresql", "mypassword", "development", "kubernetes", "supersecret", "admin", "1234", "123456", "900000", "keys/id_rsa", "/run/secrets/db", "./db.txt", `C:\keys\db`, "--no-password", "${OTHER}"} {
		values, passedOver := credential.OfVariable("DB_PASSWORD", value)
		assert.Empty(t, values, value)
		assert.True(t, passedOver, value)
		_, passedOver = credential.OfVariable("API_TOKEN", value)
		assert.False(t, passedOver, "only a password is worth a word")
	}
	for _, value := range []string{"", "true", "0"} {
		values, passedOver := credential.OfVariable("SHOW_PASSWORD", value)
		assert.Empty(t, values, value)
		assert.False(t, passedOver, value)
	}
	for _, value := range []string{"hunter2", "correct horse battery", "qZxKpWmB", "xkqzvbtw", "apzykxfkaejf", "/k3Jx9/QmZ27vLp0Ws", "/k3x9/QmZ27vLp0WsKdR", "73019462", "839201"} {
		values, _ := credential.OfVariable("DB_PASSWORD", value)
		assert.Equal(t, []string{value}, values)
	}
}

func TestABracketAtTheEndOfAPasswordIsTakenToo(t *testing.T) {
	values, _ := credential.OfVariable("DB_PASSWORD", "r}uM5yM<")
	assert.Contains(t, values, "r}uM5yM<")
}

func TestAPasswordInsideAVariableIsTaken(t *testing.T) {
	values, _ := credential.OfVariable("DATABASE_URL", "postgres://app:plum-otter-42@db:5432/shop")
	assert.Equal(t, []string{"plum-otter-42"}, values)
}
