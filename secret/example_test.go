package secret_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/latchkey/latchkey/secret"
)

func ExampleValue() {
	account := struct {
		User     string
		Password secret.Value
	}{"qa", secret.New("quince-heron-7731")}
	fmt.Printf("%+v %s\n", account, account.Password.Hint())
	// Output: {User:qa Password:••••} ••••7731
}

func ExampleOnlyAt() {
	store := secret.NewStore()
	if err := store.Set("PASSWORD", "quince-heron-7731", secret.OnlyAt("https://shop.example")); err != nil {
		log.Fatal(err)
	}
	for _, page := range []string{"https://shop.example/login", "https://shop.example.net/login"} {
		text, err := store.ExpandAt(context.Background(), page, "{{secrets.PASSWORD}}")
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(store.Scrubber().String("typed " + text))
	}
	// Output:
	// typed ••••
	// wrong origin: secret PASSWORD may be typed only at https://shop.example, and the page is at https://shop.example.net
}

func ExampleStore_ExpandJSON() {
	store := secret.NewStore()
	if err := store.Set("PASSWORD", `say "cheese"`); err != nil {
		log.Fatal(err)
	}
	fromModel := json.RawMessage(`{"selector": "#password", "text": "{{secrets.PASSWORD}}"}`)
	forBrowser, err := store.ExpandJSON(context.Background(), "https://shop.example/login", fromModel)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(forBrowser))
	// Output: {"selector": "#password", "text": "say \"cheese\""}
}

func ExampleDetectTOTPKeys() {
	store := secret.NewStore(secret.DetectTOTPKeys())
	for name, value := range map[string]string{"ADMIN_TOTP_SECRET": "JBSWY3DPEHPK3PXP", "STAGING_OTP": "424242"} {
		if err := store.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	for _, info := range store.List() {
		fmt.Println(info.Name, info.Kind)
	}
	// Output:
	// ADMIN_TOTP_SECRET totp
	// STAGING_OTP text
}
