package extract_test

import (
	"fmt"
	"strings"

	"github.com/latchkey/latchkey/internal/mail/corpus"
	"github.com/latchkey/latchkey/internal/mail/extract"
)

// winner returns the answer that extraction would give if the features had these weights.
func winner(q corpus.Question, weight func(extract.Feature) int) string {
	winner, best := "", extract.Threshold
	for _, c := range q.Candidates {
		score := 0
		for _, f := range c.Features {
			score += weight(f)
		}
		if score > best {
			winner, best = c.Value, score
		}
	}
	return winner
}

// verdict lists the features that decided the question: those of the right answer, and of its
// strongest rival.
func verdict(q corpus.Question) string {
	var right, rival *extract.Candidate
	for i := range q.Candidates {
		c, best := &q.Candidates[i], &rival
		if c.Value == q.Answer {
			best = &right
		}
		if *best == nil || c.Score > (*best).Score {
			*best = c
		}
	}
	var b strings.Builder
	if q.Answer != "" && right == nil {
		fmt.Fprintf(&b, "right: %s is not a candidate\n", q.Answer)
	}
	describe(&b, "right", right)
	describe(&b, "wrong", rival)
	return b.String()
}

func describe(b *strings.Builder, verdict string, c *extract.Candidate) {
	if c == nil {
		return
	}
	fmt.Fprintf(b, "%s: %s scores %d of the %d needed\n", verdict, c.Value, c.Score, extract.Threshold)
	for _, f := range c.Features {
		fmt.Fprintf(b, "\t%+5d %s\n", f.Weight(), f.Name)
	}
}
