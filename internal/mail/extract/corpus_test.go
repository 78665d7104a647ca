package extract_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/mail/corpus"
	"github.com/latchkey/latchkey/internal/mail/extract"
)

// The last seed draws values that the weights were not fitted to.
func TestFittedCasesAreRight(t *testing.T) {
	t.Parallel()
	for _, c := range corpus.Fitted() {
		for seed := range uint64(corpus.FittedSeeds + 1) {
			if m, ok := firstWrong(c.Mails(seed)); ok {
				found, questions := m.Find(), m.Questions()
				t.Errorf("%s: got code %q and link %q from\n%s\n%s\n\n%s%s",
					c.Place, found.Code, found.Link, m.Subject, m.Body, questions[0], questions[1])
				break
			}
		}
	}
}

func firstWrong(mails []corpus.Mail) (corpus.Mail, bool) {
	for _, m := range mails {
		if !m.IsRight() {
			return m, true
		}
	}
	return corpus.Mail{}, false
}

// A feature that fails this test is to be deleted, or given a case that shows what it is for.
func TestEveryFeatureDecidesSomeCase(t *testing.T) {
	t.Parallel()
	decides := map[string]bool{}
	for _, c := range corpus.Fitted() {
		for _, q := range c.Questions() {
			for _, candidate := range q.Candidates {
				for _, f := range candidate.Features {
					decides[f.Name] = decides[f.Name] || q.Winner(without(f)) != q.Answer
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
	for _, cases := range [][]corpus.Case{corpus.Fitted(), corpus.HeldOut()} {
		ordinary := 0
		for _, c := range cases {
			if c.Mails(0)[0].IsOrdinary() {
				ordinary++
			}
		}
		assert.GreaterOrEqual(t, 2*ordinary, len(cases))
	}
}
