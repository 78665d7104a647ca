package extract_test

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/latchkey/latchkey/internal/mail/corpus"
	"github.com/latchkey/latchkey/internal/mail/extract"
)

// The last seed draws values that the weights were not fitted to.
func TestEveryCaseIsRight(t *testing.T) {
	t.Parallel()
	for _, c := range corpus.Cases() {
		for seed := range uint64(corpus.FittedSeeds + 1) {
			if m, ok := firstWrong(c.Mails(seed, seed)); ok {
				t.Error(report(c, m))
				break
			}
		}
	}
}

func TestChangingTheBystandersNeverChangesTheAnswer(t *testing.T) {
	t.Parallel()
	cases := corpus.Cases()
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "bystanders")
		// Each run takes a different share of the cases.
		const shares = 100
		for i := rapid.IntRange(0, shares-1).Draw(t, "first case"); i < len(cases); i += shares {
			if m, ok := firstWrong(cases[i].Mails(0, seed)); ok {
				t.Fatal(report(cases[i], m))
			}
		}
	})
}

func report(c corpus.Case, m corpus.Mail) string {
	found, questions := m.Find(), m.Questions()
	return fmt.Sprintf("%s: got code %q and link %q from\n%s\n%s\n\n%s%s",
		c.Place, found.Code, found.Link, m.Subject, m.Body, verdict(questions[0]), verdict(questions[1]))
}

func firstWrong(mails []corpus.Mail) (corpus.Mail, bool) {
	for _, m := range mails {
		if found := m.Find(); found.Code != m.Code || found.Link != m.Link {
			return m, true
		}
	}
	return corpus.Mail{}, false
}

// A feature that fails this test is to be deleted, or given a case that shows what it is for.
func TestEveryFeatureDecidesSomeCase(t *testing.T) {
	t.Parallel()
	decides := map[string]bool{}
	for _, c := range corpus.Cases() {
		for _, q := range c.Questions() {
			for _, candidate := range q.Candidates {
				for _, f := range candidate.Features {
					decides[f.Name] = decides[f.Name] || winner(q, without(f)) != q.Answer
				}
			}
		}
	}
	for _, file := range []string{"code.go", "link.go"} {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		features := regexp.MustCompile(`e\.(?:pro|con)\("(.*?)"`).FindAllSubmatch(source, -1)
		require.NotEmpty(t, features)
		for _, f := range features {
			assert.True(t, decides[string(f[1])], "no case goes wrong without %q", f[1])
		}
	}
}

func without(left extract.Feature) func(extract.Feature) int {
	return func(f extract.Feature) int {
		if f == left {
			return 0
		}
		return f.Weight()
	}
}

func TestCorpusIsAtLeastHalfOrdinaryMail(t *testing.T) {
	cases, ordinary := corpus.Cases(), 0
	for _, c := range cases {
		if c.Mails(0, 0)[0].IsOrdinary() {
			ordinary++
		}
	}
	assert.GreaterOrEqual(t, 2*ordinary, len(cases))
}
