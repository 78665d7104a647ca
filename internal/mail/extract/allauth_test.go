package extract_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

func TestEveryMailOfDjangoAllauth(t *testing.T) {
	t.Parallel()
	python := testenv.Python(t, "allauth")
	var received sync.Map // by recipient
	server := inboxtest.New(t, inboxtest.OnMail(func(m *inbox.Message, to []string) { received.Store(to[0], m) }))

	cmd := exec.CommandContext(t.Context(), python, "testdata/allauth_mails.py", server.SMTPAddr(), fmt.Sprint(rand.Uint64()))
	cmd.Stderr = t.Output()
	output, err := cmd.Output()
	require.NoError(t, err)

	var codes, links int
	for line := range bytes.Lines(output) {
		var sent struct{ Name, To, Code, Link string }
		require.NoError(t, json.Unmarshal(line, &sent))
		value, ok := received.Load(sent.To)
		require.True(t, ok, "%s did not arrive", sent.Name)
		m := value.(*inbox.Message)
		code, hasCode := m.Code()
		link, hasLink := m.Link()
		assert.Equal(t, sent.Code, code, "%s:\n%s\n%s", sent.Name, m.Subject, m.Text)
		assert.Equal(t, sent.Link, link, "%s:\n%s\n%s", sent.Name, m.Subject, m.Text)
		if hasCode {
			codes++
		}
		if hasLink {
			links++
		}
	}
	assert.NotZero(t, codes)
	assert.NotZero(t, links)
}
