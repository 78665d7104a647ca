package browser_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/internal/testkit/testenv"
)

// newTab starts Chromium until the test ends.
func newTab(t *testing.T) context.Context {
	t.Helper()
	opts := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium", "chromium")),
		chromedp.WindowSize(1280, 800),
		chromedp.DisableGPU,
		// Nothing leaves loopback, not even Chromium's own calls home.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root, it starts no other way
	)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, opts...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return tab
}

func open(tab context.Context, t testing.TB, url string) {
	t.Helper()
	require.NoError(t, chromedp.Do(tab, chromedp.Navigate(url)))
}

// fill types a value into each named field, and then sends the form as submit does.
func fill(tab context.Context, values map[string]string, wantTitle string) error {
	for field, value := range values {
		if err := chromedp.Do(tab, chromedp.SendKeys(chromedp.CSS(fmt.Sprintf("input[name=%q]", field)), value)); err != nil {
			return err
		}
	}
	return submit(tab, wantTitle)
}

// submit sends the form, and checks the title of the page that follows.
func submit(tab context.Context, wantTitle string) error {
	if _, err := chromedp.RunResponse(tab, chromedp.Click(chromedp.CSS("button"))); err != nil {
		return err
	}
	return expectTitle(tab, wantTitle)
}

func expectTitle(tab context.Context, want string) error {
	got, err := chromedp.Run(tab, chromedp.Title())
	if err == nil && got != want {
		err = fmt.Errorf("want the page %q, got %q", want, got)
	}
	return err
}
