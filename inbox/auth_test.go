package inbox_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/imaptest"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

func TestPasswordsAsPeoplePasteThem(t *testing.T) {
	for _, tc := range []struct {
		typed, real string
		logins      int
	}{
		{"abcd efgh ijkl mnop", "abcdefghijklmnop", 1},
		{"abcd\u00a0efgh\u00a0ijkl\u00a0mnop\r\n", "abcdefghijklmnop", 1},
		{` "plum-otter" `, "plum-otter", 1},
		{"\ufeffplum-otter\n", "plum-otter", 1},
		{"plum and otter", "plum and otter", 1},
		{`pl"um\ótter`, `pl"um\ótter`, 1},
		{"blue fish read book", "blue fish read book", 2},
		{"plum-otter ", "plum-otter ", 2},
	} {
		imaptest.Bubble(t, func(t *testing.T, b *imaptest.Backend) {
			b.Server.SetPassword(tc.real)
			b.Config.Auth = inbox.Password(tc.typed)
			_, err := b.Inbox().Check(t.Context())
			assert.NoError(t, err, "%q", tc.typed)
			assert.Equal(t, tc.logins, b.Server.Logins(), "%q", tc.typed)
		})
	}
}

func TestNothingPrintsThePassword(t *testing.T) {
	server := inboxtest.New(t)
	password := server.Password()
	require.NoError(t, server.Deliver(inboxtest.Mail{Text: "https://app.example/verify?p=" + password}))
	in := server.Inbox()
	tool := in.Tool(replacer{password})
	_, err := tool.Call(t.Context(), nil)
	require.NoError(t, err)

	testenv.AssertHidden(t, server.Config().Auth, password)
	testenv.AssertHidden(t, server.Config(), password)
	testenv.AssertHidden(t, in, password)
	testenv.AssertHidden(t, tool, password)
	testenv.AssertHidden(t, server, password)

	auth := server.Config().Auth
	text, err := auth.MarshalText()
	require.NoError(t, err)
	assert.Equal(t, "•••• •••• •••• ••••", fmt.Sprintf("%#v %d %s %s", auth, auth, auth.String(), text))
}

func TestHint(t *testing.T) {
	assert.Equal(t, "••••mnop", inbox.Password("abcd efgh ijkl mnop\n").Hint())
	assert.Equal(t, "••••", inbox.Password("elevenchars").Hint())
	assert.Equal(t, "••••", inbox.Auth{}.Hint())
}
