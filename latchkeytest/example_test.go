package latchkeytest_test

import (
	"fmt"
	"net/smtp"
	"testing"

	"github.com/latchkey/latchkey/latchkeytest"
)

// In a real test t is the test's own, and the application sends the mail.
func ExampleNew() {
	_ = func(t *testing.T) {
		k := latchkeytest.New(t)
		address := k.Address()

		mail := fmt.Sprintf("To: %s\r\nSubject: Sign in\r\n\r\nYour code is 481207.", address)
		if err := smtp.SendMail(k.SMTPAddr(), nil, "app@shop.example", []string{address}, []byte(mail)); err != nil {
			k.Fatal(err)
		}
		k.Log("typing", k.Code(address)) // typing ••••
	}
}
