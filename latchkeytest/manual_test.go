package latchkeytest_test

import (
	"fmt"
	"net/smtp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/latchkeytest"
)

// The README and the manual quote this test.
func TestSignUp(t *testing.T) {
	k := latchkeytest.New(t)
	app := startApp(k, k.SMTPAddr()) // your application, told where to send its mail

	address := k.Address()
	app.SignUp(address, k.Secret("PASSWORD"))
	app.Open(k.Link(address))
}

// An app mails a link, and fails the test if another is opened.
type app struct {
	t              testing.TB
	smtpAddr, link string
}

func startApp(t testing.TB, smtpAddr string) *app {
	t.Helper()
	return &app{t: t, smtpAddr: smtpAddr, link: linkOf("710452")}
}

func (a *app) SignUp(address, password string) {
	require.Equal(a.t, "plum-otter-42", password)
	mail := fmt.Sprintf("To: %s\r\nSubject: Confirm your address\r\n\r\nOpen this link to confirm: %s\r\n", address, a.link)
	require.NoError(a.t, smtp.SendMail(a.smtpAddr, nil, "app@shop.example", []string{address}, []byte(mail)))
}

func (a *app) Open(link string) { require.Equal(a.t, a.link, link) }
