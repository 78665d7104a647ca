package dir_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPipesAndLinksArePassedOver(t *testing.T) {
	inFolder(t, func(t *testing.T, f folder) {
		require.NoError(t, syscall.Mkfifo(f.at("pipe.eml"), 0o600))
		require.NoError(t, os.Symlink("a.eml", f.at("latest.eml")))
		require.NoError(t, os.Symlink("loop.eml", f.at("loop.eml")))
		f.add("a.eml", mail(1))
		require.Equal(t, []int{1}, f.all())
		f.rename("pipe.eml", "a.eml")
		assert.Empty(t, f.all())
	})
}
