// Fit measures the extraction of codes and links on package corpus, and fits its weights.
//
//	fit               print the accuracy of the weights that are compiled in
//	fit -write FILE   fit the weights to the corpus, and write their table
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/latchkey/latchkey/internal/mail/corpus"
)

func main() {
	file := flag.String("write", "", "fit the weights, and write their table to this `file`")
	flag.Parse()
	if *file == "" {
		printAccuracy(os.Stdout, "held out", corpus.HeldOut())
		printAccuracy(os.Stdout, "fitted", corpus.Fitted())
		return
	}
	if err := os.WriteFile(*file, []byte(fit(corpus.Fitted()).table()), 0o644); err != nil {
		log.Fatal(err)
	}
}

// printAccuracy counts a case as right only if both its answers are right in all its forms and for
// all its values. The values are other ones than the weights were fitted to.
func printAccuracy(w io.Writer, part string, cases []corpus.Case) {
	total, right := map[bool]int{}, map[bool]int{}
	for _, c := range cases {
		mails, isRight := c.Mails(corpus.FittedSeeds), true
		for _, m := range mails {
			isRight = isRight && m.IsRight()
		}
		total[mails[0].IsOrdinary()]++
		if isRight {
			right[mails[0].IsOrdinary()]++
		}
	}
	fmt.Fprintf(w, "%s: %d of %d right (%.1f%%): %d of %d sign-in mails, %d of %d ordinary mails\n",
		part, right[false]+right[true], len(cases), 100*float64(right[false]+right[true])/float64(len(cases)),
		right[false], total[false], right[true], total[true])
}
