package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/mail/corpus"
	"github.com/latchkey/latchkey/internal/mail/extract"
)

func TestWeightsAreThoseThatTheCorpusGives(t *testing.T) {
	committed, err := os.ReadFile("../extract/weights.txt")
	require.NoError(t, err)
	assert.Equal(t, strings.ReplaceAll(string(committed), "\r\n", "\n"), fit(corpus.Cases()).table(),
		"run: go generate ./internal/mail/extract")
}

func TestWhereCasesContradictEachOtherThereIsNoAnswer(t *testing.T) {
	with, without := corpus.Case{Subject: "Hi", Body: "Your code is [[481207]]."}, corpus.Case{Subject: "Hi", Body: "Your code is 481207."}
	candidate := with.Questions()[0].Candidates[0]
	score := func(cases ...corpus.Case) int64 {
		m := fit(cases)
		return m.sum(m.termsOf(candidate)) / unit
	}
	assert.Greater(t, score(with), int64(extract.Threshold))
	assert.Less(t, score(with, with, with, with, with, without), int64(extract.Threshold))
}
