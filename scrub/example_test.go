package scrub_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"log/slog"
	"os"
	"strings"

	"github.com/latchkey/latchkey/scrub"
)

func Example() {
	s := scrub.New([]string{"fig&heron/77"})

	fmt.Println(s.String("typed fig&heron/77"))
	fmt.Println(s.String("POST /login pw=fig%26heron%2F77"))
	fmt.Println(s.String(`{"pw":"fig\u0026heron\/77"}`))
	fmt.Println(s.String("Authorization: Basic a2k6ZmlnJmhlcm9uLzc3"))
	// Output:
	// typed ••••
	// POST /login pw=••••
	// {"pw":"••••"}
	// Authorization: Basic a2k6••••
}

func ExampleScrubber_Writer() {
	s := scrub.New(nil)
	w := s.Writer(os.Stdout)

	s.Add("tok_51heron") // an open Writer sees it
	fmt.Fprint(w, "the server sent tok_5")
	fmt.Fprintln(w, "1heron in two packets")
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: the server sent •••• in two packets
}

func ExampleScrubber_Reader() {
	s := scrub.New([]string{"Ada@mail.example"})
	page := strings.NewReader("<p>Signed in as ada&#64;mail.example</p>")
	if _, err := io.Copy(os.Stdout, s.Reader(page)); err != nil {
		log.Fatal(err)
	}
	// Output: <p>Signed in as ••••</p>
}

func ExampleScrubber_JSON() {
	doc, err := scrub.New([]string{"481516"}).JSON([]byte(`{"pin": 481516, "tries": 2}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(doc))
	// Output: {"pin": "••••", "tries": 2}
}

func ExampleScrubber_Error() {
	s := scrub.New([]string{"tok_51heron"})
	err := s.Error(fmt.Errorf("get /export?key=tok_51heron: %w", fs.ErrPermission))
	fmt.Println(err)
	fmt.Println(errors.Is(err, fs.ErrPermission))
	// Output:
	// get /export?key=••••: permission denied
	// true
}

func ExampleScrubber_Find() {
	text := []byte("passwords: plum-otter-42")
	spans, _ := scrub.New([]string{"password", "plum-otter-42"}).Find(text)
	for _, span := range spans {
		fmt.Println(span.Start, span.End, span.Weak)
	}
	// Output:
	// 0 8 true
	// 11 24 false
}

func ExampleScrubber_Child() {
	host := scrub.New([]string{"plum-otter-42"})
	first, second := host.Child(), host.Child()
	first.Add("481516")

	const text = "plum-otter-42 481516"
	fmt.Println(host.String(text))
	fmt.Println(second.String(text))
	// Output:
	// •••• ••••
	// •••• 481516
}

func ExampleScrubber_Handler() {
	withoutTime := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}
	s := scrub.New([]string{"fig&heron/77"})
	logger := slog.New(s.Handler(slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: withoutTime})))

	logger.Info("signing in", "form", map[string]string{"user": "ada", "pw": "fig&heron/77"})
	// Output: {"level":"INFO","msg":"signing in","form":{"pw":"••••","user":"ada"}}
}
