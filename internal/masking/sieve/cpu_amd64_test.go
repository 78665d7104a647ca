//go:build linux && !purego

package sieve_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/masking/sieve"
)

func TestHasAVX2AgreesWithTheKernel(t *testing.T) {
	info, err := os.ReadFile("/proc/cpuinfo")
	require.NoError(t, err)
	flags := strings.Fields(string(info))
	assert.Equal(t, slices.Contains(flags, "avx2") && slices.Contains(flags, "bmi2"), sieve.HasAVX2())
}
