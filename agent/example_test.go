package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"

	"github.com/latchkey/latchkey/agent"
	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/secret"
)

func Example() {
	ctx := context.Background()
	store := secret.NewStore()
	if err := store.Set("PASSWORD", "plum-otter-42", secret.OnlyAt("https://shop.example")); err != nil {
		log.Fatal(err)
	}
	run, err := agent.Start(ctx, store)
	if err != nil {
		log.Fatal(err)
	}

	// The model asks to type a placeholder, and the browser echoes what it typed.
	typed, _ := run.Type(ctx, "https://shop.example/login", "{{secrets.PASSWORD}}")
	fmt.Println(run.Show("filled #password with " + typed))

	// A mistake is an error that the model can act on.
	_, err = run.Type(ctx, "https://shop.example/login", "{{secret.PASSWORD}}")
	fmt.Println(err)
	// Output:
	// filled #password with ••••
	// unknown secret: "{{secret.PASSWORD}}" is not a placeholder, so nothing was done. Write one of these exactly: {{secrets.PASSWORD}}, {{secrets.NEW_PASSWORD}}
}

func ExampleWithSites() {
	ctx := context.Background()
	run, _ := agent.Start(ctx, nil, agent.WithSites("https://shop.example"), agent.WithKeeper(func(kept []agent.Kept) {
		fmt.Println("to keep:", kept[0].Name, kept[0].Value, kept[0].Origins)
	}))
	for _, frame := range []string{"https://prizes.example/claim", "https://shop.example/signup"} {
		if _, err := run.Type(ctx, frame, "{{secrets.NEW_PASSWORD}}"); errors.Is(err, secret.ErrWrongOrigin) {
			fmt.Println("refused at", frame)
		}
	}
	// Output:
	// refused at https://prizes.example/claim
	// to keep: NEW_PASSWORD •••• [https://shop.example]
}

func ExampleRun_Open() {
	ctx := context.Background()
	server, err := inboxtest.Start()
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	run, _ := agent.Start(ctx, nil, agent.WithInbox(server.Inbox()), agent.WithRecipient("qa@shop.example"))
	_ = server.Deliver(inboxtest.Mail{To: "qa@shop.example", Text: "Confirm your address: https://shop.example/confirm/Zk3v9Q2m7xWp"})

	// The model reads the mail, and asks to open its link.
	result, _ := run.Tools()[0].Call(ctx, nil)
	var mail struct{ Text, Link string }
	_ = json.Unmarshal([]byte(result), &mail)
	fmt.Println(mail.Text)

	address, _ := run.Open(mail.Link)
	fmt.Println("the browser goes to", address)
	fmt.Println(run.Show("now at /welcome?from=Zk3v9Q2m7xWp"))
	// Output:
	// Confirm your address: {{mail.LINK_1}} (at https://shop.example)
	// the browser goes to https://shop.example/confirm/Zk3v9Q2m7xWp
	// now at /welcome?from=••••
}

func ExampleRun_Show() {
	run, _ := agent.Start(context.Background(), nil)
	fmt.Println(run.Show("Enter this key in your authenticator app: JBSW Y3DP EHPK 3PXP"))
	// Output:
	// Enter this key in your authenticator app: ••••
	//
	// The authenticator key shown here has been stored and hidden. Whenever this site asks for the code from the authenticator app, type {{secrets.NEW_TOTP}}.
}
