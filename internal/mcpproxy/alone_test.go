package mcpproxy_test

import (
	"bufio"
	"io"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/internal/mcpproxy"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/totp"
)

func TestAWaitForACodeSendsProgressWithoutABrowserServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := secret.NewStore(secret.WithTOTPOptions(totp.WithLedger(totp.MemoryLedger())))
		require.NoError(t, store.SetTOTP("PHONE", seed))
		run, err := agent.Start(t.Context(), store)
		require.NoError(t, err)
		in, toServer := io.Pipe()
		fromServer, out := io.Pipe()
		defer toServer.Close()
		defer fromServer.Close()
		go func() { _ = mcpproxy.ServeTools(t.Context(), run, "", in, out) }()

		client := wire{t, toServer, bufio.NewReader(fromServer)}
		client.request("initialize", `{"protocolVersion":"2025-06-18"}`)
		const call = `{"name":"get_totp_code","_meta":{"progressToken":"code"}}`
		assert.Contains(t, client.request("tools/call", call), "valid_for_s")
		synctest.Wait()
		assert.Regexp(t, `notifications/progress.*"progressToken":"code"`, client.request("tools/call", call))
	})
}
