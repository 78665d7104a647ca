package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/mail/corpus"
)

func TestWeightsAreThoseThatTheCorpusGives(t *testing.T) {
	committed, err := os.ReadFile("../extract/weights.txt")
	require.NoError(t, err)
	assert.Equal(t, strings.ReplaceAll(string(committed), "\r\n", "\n"), fit(corpus.Cases()).table(),
		"run: go generate ./internal/mail/extract")
}
