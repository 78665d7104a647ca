package login_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/latchkey/latchkey/login"
	"github.com/latchkey/latchkey/secret/vault"
)

func ExampleCache_Get() {
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			fmt.Println("the shop sees a sign-in")
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "x7Kq2mVp9TzL4nRw"})
		} else if _, err := r.Cookie("sid"); err != nil {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer shop.Close()
	visit := func(jar http.CookieJar, path string) (ok bool, err error) {
		response, err := (&http.Client{Jar: jar}).Get(shop.URL + path)
		if err != nil {
			return false, err
		}
		return response.StatusCode == http.StatusOK, response.Body.Close()
	}
	steps := login.Steps{
		SignIn: func(context.Context) (*login.State, error) {
			jar := login.NewJar()
			_, err := visit(jar, "/login")
			return jar.State(), err
		},
		Check: func(_ context.Context, state *login.State) (bool, error) { return visit(state.Jar(), "/account") },
	}

	dir, _ := os.MkdirTemp("", "logins")
	defer os.RemoveAll(dir)
	identity, _ := os.ReadFile("testdata/identity.txt") // from age-keygen
	key, err := vault.ParseKey(string(identity))
	if err != nil {
		log.Panic(err)
	}
	cache, err := login.Open(dir, key)
	if err != nil {
		log.Panic(err)
	}
	for range 2 {
		fmt.Println(cache.Get(context.Background(), "admin", steps))
	}
	// Output:
	// the shop sees a sign-in
	// •••• <nil>
	// •••• <nil>
}
