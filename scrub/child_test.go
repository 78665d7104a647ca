package scrub_test

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/scrub"
)

func TestAChildMasksItsOwnSecretsAndItsAncestors(t *testing.T) {
	parent := scrub.New([]string{"plum"}, scrub.WithMask("#"))
	first, second := parent.Child(), parent.Child()
	grandchild := first.Child()
	first.Add("kiwi")
	second.Add("pear")
	grandchild.Add("lime")
	parent.Add("date")

	const text = "plum date kiwi pear lime"
	assert.Equal(t, "# # # # #", masked(t, parent, text))
	assert.Equal(t, "# # # pear #", masked(t, first, text))
	assert.Equal(t, "# # kiwi # lime", masked(t, second, text))
	assert.Equal(t, "# # # pear #", masked(t, grandchild, text))
	testenv.AssertHidden(t, first, "plum", "kiwi")
}

func TestAChildsOpenStreamsSeeWhatItsParentIsGiven(t *testing.T) {
	parent := scrub.New(nil)
	var out strings.Builder
	w, r := parent.Child().Writer(&out), parent.Child().Reader(strings.NewReader(password))
	parent.Add(password)

	fmt.Fprint(w, password)
	read, err := io.ReadAll(r)
	require.NoError(t, err)
	assert.Equal(t, scrub.Mask, out.String())
	assert.Equal(t, scrub.Mask, string(read))
}

func TestAParentKeepsTheLatestThousandOfItsChildrensSecrets(t *testing.T) {
	parent := scrub.New([]string{password}, scrub.LiteralOnly())
	var out strings.Builder
	w := parent.Writer(&out)
	fmt.Fprint(w, password[:6])

	code := func(i int) string { return fmt.Sprintf("<code %d>", i) }
	first := parent.Child()
	first.Add(code(0))
	for i := 1; i < 2000; i++ {
		parent.Child().Add(code(i), "often")
	}
	fmt.Fprintln(w, password[6:], "often", code(0), code(1001), code(1999))
	assert.Equal(t, "•••• •••• <code 0> •••• ••••\n", out.String())
	assert.Equal(t, scrub.Mask, first.String(code(0)))
}

func TestAParentAndItsChildrenMayBeUsedAtOnce(t *testing.T) {
	parent := scrub.New(nil)
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			child := parent.Child()
			for i := range 10 {
				own, shared := fmt.Sprintf("own/%d/%d;", g, i), fmt.Sprintf("shared/%d/%d;", g, i)
				child.Add(own)
				parent.Add(shared)
				assert.Equal(t, scrub.Mask, parent.String(own))
				assert.Equal(t, scrub.Mask, child.String(shared))
			}
		})
	}
	wg.Wait()
}
