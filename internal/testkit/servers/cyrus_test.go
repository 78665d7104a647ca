package servers_test

import (
	"fmt"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/servers"
)

func TestANewUserHasAnInboxAndASpamFolder(t *testing.T) {
	server := servers.StartCyrus(t)
	c, err := imapclient.DialTLS(fmt.Sprintf("%s:%d", servers.Host, server.TLSPort), &imapclient.Options{TLSConfig: server.TLSConfig})
	require.NoError(t, err)
	defer c.Close()
	require.NoError(t, c.Login("newcomer", servers.CyrusPassword).Wait())
	require.NoError(t, c.Create("Codes", nil).Wait())

	folders, err := c.List("", "*", nil).Collect()
	require.NoError(t, err)
	attributes := map[string][]imap.MailboxAttr{}
	for _, folder := range folders {
		attributes[folder.Mailbox] = folder.Attrs
	}
	assert.Contains(t, attributes, "INBOX")
	assert.Contains(t, attributes, "Codes")
	assert.Contains(t, attributes[servers.CyrusSpam], imap.MailboxAttrJunk)
}

func TestStoppingOneServerLeavesAnother(t *testing.T) {
	staying := servers.StartCyrus(t)
	t.Run("start and stop", func(t *testing.T) { servers.StartCyrus(t) })
	assert.NoError(t, servers.Handshake(fmt.Sprintf("%s:%d", servers.Host, staying.TLSPort), staying.TLSConfig))
}
