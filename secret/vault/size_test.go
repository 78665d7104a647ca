package vault_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/scrub"
	"github.com/latchkey/latchkey/secret"
	"github.com/latchkey/latchkey/secret/vault"
)

// A vault near its limit of 64 MiB, of many keystores or of one value past the masker's limit.
func BenchmarkLoadAFullVault(b *testing.B) {
	const total = 60 << 20
	identity, err := os.ReadFile("testdata/identity.txt")
	require.NoError(b, err)
	key, err := vault.ParseKey(string(identity))
	require.NoError(b, err)

	for _, size := range []int{8 << 10, 256 << 10, total} {
		b.Run(fmt.Sprintf("value=%dKB", size>>10), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "secrets.age")
			store, random, raw := secret.NewStore(), rand.NewChaCha8([32]byte{}), make([]byte, size/4*3)
			var value string
			for i := range total / size {
				_, _ = random.Read(raw)
				value = base64.StdEncoding.EncodeToString(raw)
				require.NoError(b, store.Set(fmt.Sprint("KEYSTORE_", i), value))
			}
			require.NoError(b, vault.Save(path, store, key))

			b.ReportAllocs()
			for b.Loop() {
				store, err = vault.Load(path, key)
				require.NoError(b, err)
				store.Scrubber().String("text") // it compiles its secrets on first use
			}
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			b.ReportMetric(float64(stats.HeapAlloc>>20), "MB-kept")
			require.Equal(b, scrub.Mask, store.Scrubber().String(value[:4<<10]))
		})
	}
}
