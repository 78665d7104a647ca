package mcpproxy_test

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// snapshot returns Playwright's result for a page of about the given size, with the password in a field.
func snapshot(size int) string {
	var page strings.Builder
	page.WriteString("### Page\n- Page URL: https://shop.example/all\n- Page Title: Shop\n### Snapshot\n```yaml\n")
	page.WriteString(`- textbox "Password" [ref=e1]: ` + password + "\n")
	for i := 2; page.Len() < size; i += 3 {
		fmt.Fprintf(&page, "- listitem [ref=e%d]:\n  - link \"Blue wool jumper, size %d\" [ref=e%d] [cursor=pointer]:\n"+
			"    - /url: /products/%d?from=list\n  - paragraph [ref=e%d]: Soft and warm, with long arms. Only £%d.99\n", i, i%50, i+1, i, i+2, i%90)
	}
	return page.String() + "```"
}

// serveCanned is a server that costs next to nothing. Each of its tools has a fixed result. As Playwright's
// do, browser_click and browser_hover write their snapshots to new files.
func serveCanned() {
	small, large := snapshot(2<<10), snapshot(1<<20)
	results := map[string]string{
		"":                 `{"serverInfo":{"name":"Playwright"}}`,
		"browser_type":     resultJSON(small),
		"browser_snapshot": resultJSON(large),
		"browser_find":     resultJSON(strings.Replace(large, "Blue wool jumper", "Two-factor authentication and security keys", 1)),
	}
	written := 0
	answerEach(func(r request) string {
		page, ok := map[string]string{"browser_click": large, "browser_hover": small}[r.Params.Name]
		if !ok {
			return cmp.Or(results[r.Params.Name], resultJSON("no such tool"))
		}
		written++
		file := fmt.Sprintf(".playwright-mcp/page-2026-01-02T03-04-05-%dZ.yml", written)
		_, _ = os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(page), 0o600)
		return resultJSON("### Page\n- Page URL: https://shop.example/all\n### Snapshot\n- [Snapshot](" + file + ")")
	})
}

// BenchmarkCall makes each call through the proxy and straight to the server, in turns, and reports the
// difference of the medians.
func BenchmarkCall(b *testing.B) {
	const (
		typing = `{"name":"browser_type","arguments":{"target":"e1","text":"{{secrets.PIN}}"}}`
		hover  = `{"name":"browser_hover","arguments":{}}`
	)
	for _, bc := range []struct {
		name, params string
		before       int // calls that wrote a file
	}{
		{name: "type, 2 KB result", params: typing},
		{name: "type, after 3000 files", params: typing, before: 3000},
		{name: "2 KB snapshot in a file, after 3000 files", params: hover, before: 3000},
		{name: "1 MB snapshot", params: `{"name":"browser_snapshot","arguments":{}}`},
		{name: "1 MB snapshot that speaks of 2FA", params: `{"name":"browser_find","arguments":{}}`},
		{name: "1 MB snapshot in a file", params: `{"name":"browser_click","arguments":{}}`},
	} {
		b.Run(bc.name, func(b *testing.B) {
			p := newProxy(b, "canned")
			proxied := p.dial(b)

			server := play("canned")
			server.Dir = b.TempDir()
			stdin, err := server.StdinPipe()
			require.NoError(b, err)
			stdout, err := server.StdoutPipe()
			require.NoError(b, err)
			require.NoError(b, server.Start())
			b.Cleanup(func() { _, _ = stdin.Close(), server.Wait() })
			direct := wire{b, stdin, bufio.NewReaderSize(stdout, 4<<20)}

			proxied.request("initialize", "{}")
			for range bc.before {
				proxied.request("tools/call", hover)
			}
			reply := proxied.request("tools/call", bc.params)
			file, _ := os.ReadFile(p.path(".playwright-mcp/page-2026-01-02T03-04-05-1Z.yml"))
			require.Contains(b, reply+string(file), "[ref=e1]: ••••")

			timed := func(client wire) time.Duration {
				began := time.Now()
				client.request("tools/call", bc.params)
				return time.Since(began)
			}
			var with, without []time.Duration
			for b.Loop() {
				with, without = append(with, timed(proxied)), append(without, timed(direct))
			}
			slices.Sort(with)
			slices.Sort(without)
			b.ReportMetric((with[len(with)/2]-without[len(without)/2]).Seconds()*1000, "added-ms/call")
		})
	}
}
