// Signin takes a small web app through a whole sign-in: a confirmation link, an emailed code, an
// authenticator code, and at last a CAPTCHA wall. The app and its mail server run on loopback, so it
// needs no set-up and no network.
//
//	go run ./examples/signin
package main

import (
	"context"
	"io"
	"log"
	"os"
	"time"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/examples/internal/app"
	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/totp"
)

const password = "tr0mbone & 7 geese"

func main() {
	if err := signIn(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func signIn(ctx context.Context, stdout io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()

	mailServer, err := inboxtest.Start()
	if err != nil {
		return err
	}
	defer mailServer.Close()
	shop := app.Start(mailServer.SMTPAddr())
	defer shop.Close()

	// The shop takes each authenticator code once, so a ledger keeps the store from repeating one.
	secrets := secret.NewStore(secret.WithTOTPOptions(totp.WithLedger(totp.MemoryLedger()), totp.WithMinValidity(time.Second)))
	if err := secrets.Set("PASSWORD", password); err != nil {
		return err
	}
	email := inbox.UniqueAddress("qa@shop.example")
	// The password and every code can be typed only at the shop, whatever another page may ask for.
	run, err := agent.Start(ctx, secrets, agent.WithSites(shop.URL), agent.WithInbox(mailServer.Inbox()), agent.WithRecipient(email))
	if err != nil {
		return err
	}
	f := &flow{shop: shop.URL, email: email, run: run, out: stdout}
	return secrets.Scrubber().Error(f.walk(ctx))
}
