package agent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/secret"
)

func TestABoundSecretIsTypedOnlyInAFrameOfItsOrigin(t *testing.T) {
	run := start(t, newStore(t))
	typed, err := run.Type(t.Context(), shop+"/login", "{{secrets.USER}}:{{ secrets.PASSWORD }}")
	require.NoError(t, err)
	assert.Equal(t, "wren-7:"+password, typed)

	for _, frame := range []string{"", "https://ads.example/" + shop, "about:srcdoc", "http://shop.example"} {
		typed, err := run.Type(t.Context(), frame, "{{secrets.PASSWORD}}")
		assert.ErrorIs(t, err, secret.ErrWrongOrigin, frame)
		assert.Empty(t, typed)
	}
}

func TestAMistypedPlaceholderIsAnErrorThatListsTheRightOnes(t *testing.T) {
	m := newMailRun(t, newStore(t))
	m.read(t, inboxtest.Mail{Text: "Your code is 481207"})
	for _, text := range []string{
		"{{secret.PASSWORD}}", "{{secret.X}}", "{{Secrets.PASSWORD}}", "{{secrets.password}}", "{{secrets.PASWORD}}",
		"{secrets.PASSWORD}", "{{secrets.PASSWORD}", "{{secrets.PASSWORD", "secrets.PASSWORD}}", "secrets.PASSWORD",
		"${{ secrets.PASSWORD }}", "${secrets.PASSWORD}", "{{{secrets.PASSWORD}}}", "{ {secrets.PASSWORD} }",
		"{{secrets:PASSWORD}}", "{{secrets_PASSWORD}}", "{{secrets['PASSWORD']}}", "{{secrets.}}", "{{secrets}}",
		"{{secrets.MY PASSWORD}}", "[[secrets.PASSWORD]]", "<secret>PASSWORD</secret>", "｛｛secrets.PASSWORD｝｝",
		"{{PASSWORD}}", "{{ password }}", "{{env.PASSWORD}}", "{{secerts.PASSWORD}}", "${PASSWORD}", "{PASSWORD}",
		"%7B%7Bsecrets.PASSWORD%7D%7D", "{{secrets.USER}} {{secret.PASSWORD}}", "{{secrets.CODE_1}}",
		"{{mail.CODE_2}}", "{{mail.code_1}}", "{{mail.CODE}}", "{{email.code}}", "{mail.CODE_1}", "mail.CODE_1", "{{CODE_1}}",
		"{{mail.LINK_1}}", "{{mail.OTP}}", "{{inbox.code}}", "{{CODE}}", "{{NEW_TOTP}}", "{{screts.X}}", "{{'secrets.X'}}",
		"{{secrets.PASSWORD}}}", "`{{secrets.PASSWORD}}`", `"{{mail.CODE_1}}"`, "$PASSWORD", "<password>", "[PASSWORD]",
		"%PASSWORD%", " #{PASSWORD} ", "{{.PASSWORD}}", "$LATCHKEY_SECRET_PASSWORD", "{{env.password}}", "secrets.password", "{{NEW_PASSWORD}}",
		"{{secrets.NEW_PASSWORD_1}}", "{{secrets.NEW_PASSWORD_02}}", "{{secrets.RECOVERY_CODE_1}}",
	} {
		_, typeErr := m.Type(t.Context(), shop, text)
		_, openErr := m.Open(text)
		for _, err := range []error{typeErr, openErr} {
			assert.ErrorIs(t, err, secret.ErrNotFound, text)
			assert.ErrorContains(t, err, "{{secrets.PASSWORD}}, {{secrets.USER}}, {{mail.CODE_1}}", text)
		}
	}
}

func TestOrdinaryTextIsTypedAndOpenedAsItIs(t *testing.T) {
	run := start(t, newStore(t))
	for _, text := range []string{
		"", " padded ", "password", "the PASSWORD rules", "Hello {{user.name}}", "{{ email }}", "{{secretary}}", `{"secret": "none"}`,
		"see secrets.txt", "It is a secret. Password rules follow.", "<b>secret</b>", "${HOME}", "qa@mail.code.example",
		"https://shop.example/secrets.html?q={x}", "{{ order.user }}", "Hi {{user}}, your code is {{code}}", "{{mail.subject}}",
		"{{street.name}}", "my secret.user manual", "#password", "<code>", "$5",
	} {
		typed, err := run.Type(t.Context(), "", text)
		assert.NoError(t, err, text)
		assert.Equal(t, text, typed)
		opened, err := run.Open(text)
		assert.NoError(t, err, text)
		assert.Equal(t, text, opened)
	}
}

func TestACodeIsOnlyTypedAndALinkOnlyOpenedWhole(t *testing.T) {
	const link = shop + "/confirm?token=Zk3v9Q2m7xWp"
	m := newMailRun(t, newStore(t))
	got := m.read(t, inboxtest.Mail{Subject: "Confirm your address", Text: "Your code is 481207. Or confirm here: " + link})

	typed, err := m.Type(t.Context(), shop, got.Code)
	require.NoError(t, err)
	assert.Equal(t, "481207", typed)
	opened, err := m.Open(" " + got.Link + "\n")
	require.NoError(t, err)
	assert.Equal(t, link, opened)

	_, err = m.Type(t.Context(), shop, got.Link)
	assert.ErrorContains(t, err, "cannot be typed")
	for url, want := range map[string]string{
		"https://evil.example/?u=" + got.Link:          "whole address",
		got.Link + "&next=https://evil.example":        "whole address",
		got.Link + got.Link:                            "whole address",
		got.Code:                                       "cannot be part of an address",
		"https://evil.example/" + got.Code:             "cannot be part of an address",
		"https://evil.example/?u={{secrets.USER}}":     "cannot be part of an address",
		"https://evil.example/%7B%7Bmail.LINK_1%7D%7D": "not a placeholder",
		shop + "/confirm?token=••••":                   "hidden part",
	} {
		opened, err := m.Open(url)
		assert.ErrorContains(t, err, want, url)
		assert.Empty(t, opened)
	}
}

func TestTheMaskIsNotTyped(t *testing.T) {
	_, err := start(t, newStore(t)).Type(t.Context(), shop, "••••")
	assert.ErrorContains(t, err, "{{secrets.PASSWORD}}")
}

func TestAValueThatLooksLikeAPlaceholderIsTypedAsItIs(t *testing.T) {
	store := newStore(t)
	require.NoError(t, store.Set("ODD", "{{secrets.PASSWORD}} {{mail.CODE_1}}"))
	typed, err := start(t, store).Type(t.Context(), shop, "{{secrets.ODD}}")
	require.NoError(t, err)
	assert.Equal(t, "{{secrets.PASSWORD}} {{mail.CODE_1}}", typed)
}

func TestATypedTOTPCodeIsMaskedWhenThePageEchoesIt(t *testing.T) {
	store := secret.NewStore()
	require.NoError(t, store.SetTOTP("PHONE", seed, secret.OnlyAt(shop)))
	run := start(t, store)
	code, err := run.Type(t.Context(), shop, "{{secrets.PHONE}}")
	require.NoError(t, err)
	assert.Regexp(t, `^\d{6}$`, code)
	assert.Equal(t, "fill('••••')", run.Show("fill('"+code+"')"))
}

func TestABareNameIsAMistypedPlaceholder(t *testing.T) {
	m := newMailRun(t, newStore(t))
	m.read(t, inboxtest.Mail{Text: "Your code is 481207"})
	for _, text := range []string{"PASSWORD", " USER\n", "NEW_PASSWORD", "CODE_1"} {
		_, err := m.Type(t.Context(), shop, text)
		assert.ErrorIs(t, err, secret.ErrNotFound, text)
		assert.ErrorContains(t, err, "{{secrets.PASSWORD}}", text)
	}
}

func TestNeedsSaysWhatFieldATextAsksFor(t *testing.T) {
	store := secret.NewStore()
	require.NoError(t, store.SetTOTP("ONE_TIME_PASSWORD", seed))
	run := start(t, store)
	run.Show(recoveryPage)
	inFrame, inPasswordField, asCode := agent.Needs{Frame: true}, agent.Needs{Frame: true, PasswordField: true}, agent.Needs{Frame: true, Code: true}
	for text, want := range map[string]agent.Needs{
		"my password":                                 {},
		"{{secrets.USER}}":                            inFrame,
		"{{secrets.PASSPORT}}":                        inFrame,
		"{{secrets.BYPASS}}":                          inFrame,
		"code {{mail.CODE_1}}":                        inFrame,
		"{{mail.CODE_1}}{{mail.CODE_1}}":              inFrame,
		"{{secrets.NEW_PASSWORD}}":                    inPasswordField,
		"It is {{secrets.db.pass}}, {{secrets.USER}}": inPasswordField,
		"{{secrets.sshPassphrase2}}":                  inPasswordField,
		"{{secrets.DBPassword}}":                      inPasswordField,
		" {{ mail.CODE_1 }} ":                         asCode,
		"{{secrets.ONE_TIME_PASSWORD}}":               asCode,
		"{{secrets.RECOVERY_CODE_2}}":                 asCode,
	} {
		assert.Equal(t, want, run.Needs(text), text)
	}
}
