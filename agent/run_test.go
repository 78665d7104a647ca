package agent_test

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/secret"
)

const (
	shop     = "https://shop.example"
	address  = "qa@shop.example"
	password = `plum & "otter" 42`
	seed     = "KRUGS4ZANFZSAYJAORSXG5BAONSWKZBB"
)

// newStore holds a password that is bound to the shop, and a user name that is not.
func newStore(t *testing.T) *secret.Store {
	t.Helper()
	store := secret.NewStore()
	require.NoError(t, store.Set("PASSWORD", password, secret.OnlyAt(shop)))
	require.NoError(t, store.Set("USER", "wren-7"))
	return store
}

func start(t *testing.T, store *secret.Store, opts ...agent.Option) *agent.Run {
	t.Helper()
	run, err := agent.Start(t.Context(), store, append(opts, agent.WithSites(shop))...)
	require.NoError(t, err)
	return run
}

func toolNames(run *agent.Run) (names []string) {
	for _, tool := range run.Tools() {
		names = append(names, tool.Name)
	}
	return names
}

func TestStartRefusesWhatWouldOpenTheWholeMailbox(t *testing.T) {
	mailbox := inboxtest.New(t).Inbox()
	for recipient, want := range map[string]string{
		"":                         "is empty",
		" \r\n":                    "is empty",
		`""`:                       "is empty",
		"@shop.example":            "one whole address",
		"${RECIPIENT}":             "one whole address",
		"a@x.example, b@x.example": "one whole address",
	} {
		_, err := agent.Start(t.Context(), nil, agent.WithInbox(mailbox), agent.WithRecipient(recipient))
		assert.ErrorContains(t, err, want, "%q", recipient)
	}
	_, err := agent.Start(t.Context(), nil, agent.WithRecipient(address))
	assert.ErrorContains(t, err, "needs WithInbox")
	_, err = agent.Start(t.Context(), nil, agent.WithInbox(nil))
	assert.ErrorContains(t, err, "nil Inbox")
}

func TestTheRecipientMayBePasted(t *testing.T) {
	mailbox := inboxtest.New(t).Inbox()
	for _, recipient := range []string{address + "\r\n", "\ufeff" + address, `"` + address + `"`, "QA <" + address + ">", "<" + address + ">"} {
		run := start(t, nil, agent.WithInbox(mailbox), agent.WithRecipient(recipient))
		assert.Contains(t, run.Instructions(), "Your email address is "+address+".")
	}
}

func TestStartEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := agent.Start(ctx, nil, agent.WithInbox(inboxtest.New(t).Inbox()))
	assert.ErrorIs(t, err, context.Canceled)
}

func TestInstructionsNameThePlaceholdersAndNoValue(t *testing.T) {
	store := newStore(t)
	require.NoError(t, store.SetTOTP("PHONE", seed))
	require.NoError(t, store.Set("EMAIL", address))
	text := start(t, store, agent.WithInbox(inboxtest.New(t).Inbox()), agent.WithRecipient(address)).Instructions()
	for _, want := range []string{
		"{{secrets.PASSWORD}} (only at https://shop.example)", "{{secrets.PHONE}}: the current code",
		"Your email address is {{secrets.EMAIL}}.", "read_latest_email", "{{mail.LINK_1}}",
	} {
		assert.Contains(t, text, want)
	}
	assert.Equal(t, text, store.Scrubber().String(text))
	assert.NotContains(t, start(t, store).Instructions(), "read_latest_email")
}

func TestOnlyToolsWithSomethingBehindThemAreOffered(t *testing.T) {
	store := secret.NewStore()
	require.NoError(t, store.SetTOTP("BOUND", seed, secret.OnlyAt(shop)))
	assert.Empty(t, toolNames(start(t, store, agent.Option{})))

	require.NoError(t, store.SetTOTP("FREE", seed))
	run := start(t, store, agent.WithInbox(inboxtest.New(t).Inbox()))
	assert.Equal(t, []string{"read_latest_email", "get_totp_code"}, toolNames(run))
}

func TestStrictSchemasRequireEveryArgumentAndTheToolsTakeNull(t *testing.T) {
	store := secret.NewStore()
	require.NoError(t, store.SetTOTP("PHONE", seed))
	server := inboxtest.New(t)
	run := start(t, store, agent.WithInbox(server.Inbox()), agent.WithStrictSchemas())
	require.NoError(t, server.Deliver(inboxtest.Mail{Subject: "Hello"}))

	require.Len(t, run.Tools(), 2)
	for _, tool := range run.Tools() {
		var schema struct {
			Properties           map[string]map[string]json.RawMessage
			Required             []string
			AdditionalProperties json.RawMessage
		}
		require.NoError(t, json.Unmarshal(tool.InputSchema, &schema))
		assert.Equal(t, "false", string(schema.AdditionalProperties))
		assert.NotEmpty(t, schema.Required)
		assert.ElementsMatch(t, slices.Collect(maps.Keys(schema.Properties)), schema.Required)

		nulls := map[string]*string{}
		for name, property := range schema.Properties {
			assert.ElementsMatch(t, []string{"anyOf", "description"}, slices.Collect(maps.Keys(property)))
			assert.Regexp(t, `^\[{"type":"\w+"},{"type":"null"}]$`, string(property["anyOf"]))
			nulls[name] = nil
		}
		args, err := json.Marshal(nulls)
		require.NoError(t, err)
		_, err = tool.Call(t.Context(), args)
		assert.NoError(t, err)
	}
	assert.Contains(t, string(run.Tools()[0].InputSchema), "From 0 to 90. Null means 30.")
}

func TestARunPrintsNoSecret(t *testing.T) {
	m := newMailRun(t, newStore(t))
	m.read(t, inboxtest.Mail{Text: "Your code is 481207"})
	testenv.AssertHidden(t, m.Run, "otter", "481207")
}
