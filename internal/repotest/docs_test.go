package repotest_test

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	// quotation captures a block of any language, and before it the file that it says it quotes.
	quotation = regexp.MustCompile("(?ms)^<!-- from: (\\S+) -->\n```\\w*\n(.*?)^```")
	// goBlock captures the same of Go code, where the file is optional.
	goBlock = regexp.MustCompile("(?ms)^(?:<!-- from: (\\S+) -->\n)?```go\n(.*?)^```")
	link    = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
)

// importable is what a block may use without importing it, besides this module's public packages.
var importable = strings.Fields(`
	bytes context crypto/tls crypto/x509 encoding/json errors fmt io log log/slog net net/http net/mail net/smtp os os/exec
	path/filepath regexp slices strings testing testing/synctest time
	github.com/stretchr/testify/assert github.com/stretchr/testify/require`)

// pages returns the manual's text by file name.
func pages(t *testing.T) map[string]string {
	t.Helper()
	names, err := filepath.Glob(root + "/docs/*.md")
	require.NoError(t, err)
	texts := map[string]string{}
	for _, name := range append(names, root+"/README.md", root+"/CONTRIBUTING.md", root+"/CHANGELOG.md") {
		texts[name] = read(t, name)
	}
	return texts
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// source makes a file of a block, which holds declarations or the body of a function.
func source(t *testing.T, code, position string) string {
	t.Helper()
	body := "\n//line " + position + "\n" + code
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p"+body, 0)
	if err != nil {
		body = "\nfunc _() {" + body + "}"
		file, err = parser.ParseFile(token.NewFileSet(), "", "package p"+body, 0)
	}
	require.NoError(t, err)

	used := map[string]bool{}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok && name.Obj == nil { // not a local variable
				used[name.Name] = true
			}
		}
	}
	candidates := importable
	for public := range allowed {
		candidates = append(candidates, module+public)
	}
	var header strings.Builder
	for _, candidate := range candidates {
		if used[path.Base(candidate)] {
			fmt.Fprintf(&header, "import %q\n", candidate)
		}
	}
	return "package p\n" + header.String() + body
}

func TestTheManualsCodeCompiles(t *testing.T) {
	repository, err := filepath.Abs(root)
	require.NoError(t, err)
	dir, overlay := t.TempDir(), map[string]string{}
	build := []string{"build", "-overlay", filepath.Join(dir, "overlay.json")}
	for name, text := range pages(t) {
		for _, at := range goBlock.FindAllStringSubmatchIndex(text, -1) {
			code := text[at[4]:at[5]]
			if at[2] >= 0 { // it is compiled where it comes from
				continue
			}
			block := fmt.Sprint("block", len(overlay))
			position := fmt.Sprint(filepath.Base(name), ":", strings.Count(text[:at[4]], "\n")+1)
			require.NoError(t, os.WriteFile(filepath.Join(dir, block), []byte(source(t, code, position)), 0o600))
			overlay[filepath.Join(repository, "docs", block, "block.go")] = filepath.Join(dir, block)
			build = append(build, "./docs/"+block)
		}
	}
	require.NotEmpty(t, overlay)
	settings, err := json.Marshal(map[string]map[string]string{"Replace": overlay})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(build[2], settings, 0o600))
	goCommand(t, build...)
}

func TestTheManualsQuotationsAreExact(t *testing.T) {
	for name, text := range pages(t) {
		for _, match := range quotation.FindAllStringSubmatch(text, -1) {
			assert.Contains(t, read(t, filepath.Join(root, match[1])), match[2], name)
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	notInAnchor := regexp.MustCompile(`[^\pL\pN_ -]`)
	for name, text := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(goBlock.ReplaceAllString(text, ""), -1) {
			target := name
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(name), match[1])
			}
			_, err := os.Stat(target)
			if !assert.NoError(t, err, name) || match[2] == "" {
				continue
			}
			var anchors []string
			for _, title := range heading.FindAllStringSubmatch(read(t, target), -1) {
				anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, match[2], name)
		}
	}
}

func TestTheArchitectureNamesEveryInternalPackage(t *testing.T) {
	page := read(t, root+"/CONTRIBUTING.md")
	for path := range packages(t) {
		name := strings.TrimPrefix(strings.TrimPrefix(path, module+"/"), "internal/")
		if isInternal(path) && !strings.HasPrefix(name, "examples/") && !strings.Contains(page, "`"+name+"`") {
			t.Errorf("CONTRIBUTING.md lacks `%s`", name)
		}
	}
}
