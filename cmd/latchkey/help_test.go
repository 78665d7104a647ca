package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func commands(node *kong.Node) []*kong.Node {
	all := []*kong.Node{node}
	for _, child := range node.Children {
		if !child.Hidden {
			all = append(all, commands(child)...)
		}
	}
	return all
}

func TestEveryCommandsHelpHasAnExampleAndNoSecret(t *testing.T) {
	for _, command := range commands(newParser(t.Context(), &commandLine{}).Model.Node) {
		cmd := exec.Command("latchkey", append(strings.Fields(command.Path()), "--help")...)
		cmd.Env = append(os.Environ(), "LATCHKEY_SECRET_PASSWORD=plum-otter-42", "LATCHKEY_VAULT_PASSPHRASE=plum-otter-42")
		help, err := cmd.Output()
		require.NoError(t, err, command.FullPath())
		assert.Regexp(t, `(?s)Example.*\b`+command.FullPath()+`\b`, string(help))
		assert.NotContains(t, string(help), "otter")
	}
}

func TestTheManualNamesEveryFlag(t *testing.T) {
	var manual string
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	for _, page := range pages {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		manual += string(text)
	}
	for _, command := range commands(newParser(t.Context(), &commandLine{}).Model.Node) {
		for _, flag := range command.Flags {
			assert.Positive(t, strings.Count(manual, "--"+flag.Name), "%s --%s", command.FullPath(), flag.Name)
		}
	}
}
