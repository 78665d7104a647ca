// Fit fits the weights of package extract to the mails of package corpus, and writes their table
// to the file that its argument names.
package main

import (
	"log"
	"os"

	"github.com/latchkey/latchkey/internal/mail/corpus"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: fit FILE")
	}
	if err := os.WriteFile(os.Args[1], []byte(fit(corpus.Cases()).table()), 0o644); err != nil {
		log.Fatal(err)
	}
}
