//go:build unix

package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/inbox/inboxtest"
	"github.com/latchkey/latchkey/internal/testkit/testenv"
	"github.com/latchkey/latchkey/secret/vault"
)

// These tests are about what a script cannot arrange: terminals, signals and the pace of output.

const password = "plum-otter-42"

// latchkeyCommand returns the command in a folder of its own, with one secret and no other settings.
func latchkeyCommand(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "latchkey", args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"TMPDIR=" + t.TempDir(), "LATCHKEY_SECRET_PASSWORD=" + password}
	for _, name := range []string{"PATH", "GORACE", "GOCOVERDIR"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	return cmd
}

// onTerminal starts cmd on a terminal of its own, and returns its keyboard and its screen.
func onTerminal(t *testing.T, cmd *exec.Cmd) (typeIn func(string), shown *testenv.Output) {
	t.Helper()
	terminal, err := pty.Start(cmd)
	require.NoError(t, err)
	t.Cleanup(func() { terminal.Close() })
	shown = &testenv.Output{}
	go func() { _, _ = io.Copy(shown, terminal) }()
	return func(keys string) {
		_, err := terminal.WriteString(keys)
		require.NoError(t, err)
	}, shown
}

func exitStatus(cmd *exec.Cmd) int {
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

func TestWithoutATerminalASignalReachesAllOfTheCommandAndTheFilesAreCleaned(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		// The outer shell waits for the inner one, and passes nothing on.
		const inner = `trap "echo $LATCHKEY_SECRET_PASSWORD > out.log; exit" INT TERM; echo ready; while :; do sleep 0.05; done`
		cmd := latchkeyCommand(t, "run", "--clean", "out.log", "--", "sh", "-c", `trap : INT TERM; sh -c "$0"; exit 9`, inner)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		shown := &testenv.Output{}
		cmd.Stdout = shown
		require.NoError(t, cmd.Start())
		shown.Await(t, "ready")
		require.NoError(t, cmd.Process.Signal(sig))

		assert.Equal(t, 9, exitStatus(cmd))
		log, err := os.ReadFile(filepath.Join(cmd.Dir, "out.log"))
		require.NoError(t, err)
		assert.Equal(t, "••••\n", string(log))
	}
}

func TestOnATerminalTheCommandReadsTheKeyboardAndGetsCtrlCOnce(t *testing.T) {
	cmd := latchkeyCommand(t, "run", "--", "sh", "-c", `
		trap 'echo interrupt' INT
		trap 'echo done; exit 7' TERM
		printf 'Name: '; read -r name; echo "hello $name"
		while :; do :; done`)
	typeIn, shown := onTerminal(t, cmd)
	shown.Await(t, "Name: ") // a prompt shows without a line end
	typeIn("ana\n")
	shown.Await(t, "hello ana")
	typeIn("\x03")
	shown.Await(t, "interrupt")
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	shown.Await(t, "done")
	assert.Equal(t, 7, exitStatus(cmd))
	assert.Equal(t, 1, strings.Count(shown.String(), "interrupt"))
}

func TestOnATerminalTheCommandKeepsItsColoursAndItsWidth(t *testing.T) {
	cmd := latchkeyCommand(t, "run", "--", "sh", "-c", `test -t 1 && test -t 2 && printf '\033[31m%s\033[0m\n' "$LATCHKEY_SECRET_PASSWORD"; stty size <&1`)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 31, Cols: 97})
	require.NoError(t, err)
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // a terminal ends with an error
	assert.Equal(t, "\x1b[31m••••\x1b[0m\r\n31 97\r\n", string(shown))
	assert.Equal(t, 0, exitStatus(cmd))
}

func TestCtrlCReachesACommandThatHasTakenItsOwnGroup(t *testing.T) {
	cmd := latchkeyCommand(t, "run", "--", testenv.Program(t, "timeout", "coreutils"), "600",
		"sh", "-c", `trap 'exit 7' INT; echo ready; while :; do sleep 0.05; done`)
	typeIn, shown := onTerminal(t, cmd)
	shown.Await(t, "ready")
	typeIn("\x03")
	assert.Equal(t, 7, exitStatus(cmd))
}

// startWithOutput starts cmd, and returns what it and its descendants write to either stream.
func startWithOutput(t *testing.T, cmd *exec.Cmd) *testenv.Output {
	t.Helper()
	shown := &testenv.Output{}
	cmd.Stdout, cmd.Stderr = shown, shown
	require.NoError(t, cmd.Start())
	return shown
}

const dailyKey = "LATCHKEY_SECRET_TOTP=otpauth://totp/x?secret=MFRGGZDFMZTWQ2LK&period=86400"

func TestAWaiterSaysWhyItWaitsAndEndsWithItsCaller(t *testing.T) {
	cmd := latchkeyCommand(t, "run", "--", "sh", "-c", `
		latchkey totp
		sh -c 'latchkey totp --wait 48h & read -r line'
		read -r line`)
	cmd.Env = append(cmd.Env, dailyKey)
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	shown := startWithOutput(t, cmd)
	shown.Await(t, "since this one was already handed out")
	_, err = io.WriteString(input, "\n")
	require.NoError(t, err)
	shown.Await(t, "the caller has gone")
	require.NoError(t, input.Close())
	exitStatus(cmd)
}

func TestAWaiterEndsWhenItsRunIsKilled(t *testing.T) {
	// The waiter writes past the run, to this test, and its parent lives on.
	cmd := latchkeyCommand(t, "run", "--", "sh", "-c", `exec >&3 2>&3; latchkey totp; latchkey totp --wait 48h; echo "status $?"`)
	cmd.Env = append(cmd.Env, dailyKey)
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer r.Close()
	shown := &testenv.Output{}
	go func() { _, _ = io.Copy(shown, r) }()
	cmd.ExtraFiles = []*os.File{w}
	require.NoError(t, errors.Join(cmd.Start(), w.Close()))
	shown.Await(t, "already handed out")
	require.NoError(t, cmd.Process.Kill())
	exitStatus(cmd)
	shown.Await(t, "has ended\nstatus 130")
}

func TestAWaitThatASignalStopsPrintsItsNearMisses(t *testing.T) {
	server := inboxtest.New(t)
	require.NoError(t, server.Deliver(inboxtest.Mail{To: "ana@example.com", Subject: "Welcome"}))
	mailbox, err := server.Environ()
	require.NoError(t, err)
	cmd := latchkeyCommand(t, "mail", "wait", "--wait", "2m", "--to", "ana@example.com", "--subject", "Reset")
	cmd.Env = append(cmd.Env, mailbox...)
	_, shown := onTerminal(t, cmd)
	shown.Await(t, "Waiting up to")
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	shown.Await(t, `another subject: "Welcome"`)
	assert.Equal(t, 143, exitStatus(cmd))
}

func TestARunDoesNotWaitForAMailboxThatNeverAnswers(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	cmd := latchkeyCommand(t, "run", "--", "echo", "ran")
	cmd.Env = append(cmd.Env, "INBOX_MAILPIT_URL=http://"+silent.Addr().String(), "ALLOW_INTERNAL_TARGETS=true")
	output, err := cmd.CombinedOutput()
	require.NoError(t, err)
	assert.Equal(t, "ran\n", string(output))
}

func TestMuchOutputKeepsItsOrderAndLosesOnlyItsCredentials(t *testing.T) {
	var log, want strings.Builder
	for i := range 40_000 {
		line := fmt.Sprintf("line %d is well\n", i)
		if i%1000 == 0 {
			line = "> X-Api-Key: VALUE\nsent VALUE\n"
		}
		log.WriteString(strings.ReplaceAll(line, "VALUE", fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i)))))
		want.WriteString(strings.ReplaceAll(line, "VALUE", "••••"))
	}
	cmd := latchkeyCommand(t, "run", "--", "cat", "log")
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "log"), []byte(log.String()), 0o600))
	output, err := cmd.Output()
	require.NoError(t, err)
	assert.Equal(t, want.String(), string(output))
}

func TestAScrubThatIsTerminatedSaysSoAndLeavesNoFileOfItsOwn(t *testing.T) {
	// Eight gigabytes of text, so that the clean is under way however fast the machine is.
	var member bytes.Buffer
	zipper := gzip.NewWriter(&member)
	_, err := zipper.Write(bytes.Repeat([]byte("all is well\n"), 1<<16))
	require.NoError(t, errors.Join(err, zipper.Close()))
	cmd := latchkeyCommand(t, "scrub", ".")
	for i := range 100 {
		require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, fmt.Sprint(i, ".log.gz")), bytes.Repeat(member.Bytes(), 100), 0o600))
	}
	_, shown := onTerminal(t, cmd)
	shown.Await(t, "Cleaning: ")
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	shown.Await(t, "the files are not all cleaned: stopped by a signal")
	assert.Equal(t, 143, exitStatus(cmd))
	files, err := os.ReadDir(cmd.Dir)
	require.NoError(t, err)
	assert.Len(t, files, 100)
}

func TestASlowReaderGetsAllTheOutput(t *testing.T) {
	t.Parallel()
	// That is more than one pipe holds, and less than two, so the command ends with output under way.
	cmd := latchkeyCommand(t, "run", "--", "sh", "-c", `head -c 100000 /dev/zero; sleep 0.1; echo the end`)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	time.Sleep(3500 * time.Millisecond) // longer than the wait for what a command leaves behind
	got, err := io.ReadAll(output)
	require.NoError(t, err)
	assert.Len(t, got, 100000+len("the end\n"))
	assert.Equal(t, 0, exitStatus(cmd))
}

func TestSecretSetAsksWithoutShowingTheAnswer(t *testing.T) {
	identity, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	cmd := latchkeyCommand(t, "secret", "set", "TOKEN", "--vault", "secrets.age")
	cmd.Env = append(cmd.Env, "LATCHKEY_VAULT_KEY="+identity.String())
	typeIn, shown := onTerminal(t, cmd)
	shown.Await(t, "Value of TOKEN: ")
	typeIn("héron $1x\x7f\r") // with a slip that is rubbed out
	require.Equal(t, 0, exitStatus(cmd), shown)
	assert.NotContains(t, shown.String(), "ron")

	key, err := vault.ParseKey(identity.String())
	require.NoError(t, err)
	store, err := vault.Load(filepath.Join(cmd.Dir, "secrets.age"), key)
	require.NoError(t, err)
	value, _ := store.Get("TOKEN")
	assert.Equal(t, "héron $1", value.Reveal())
}

func TestATerminalIsAskedForThePassphrase(t *testing.T) {
	recipient, err := age.NewScryptRecipient("quince heron")
	require.NoError(t, err)
	recipient.SetWorkFactor(1) // the usual one takes seconds
	var file bytes.Buffer
	w, err := age.Encrypt(&file, recipient)
	require.NoError(t, err)
	_, err = io.WriteString(w, `{"version": 1, "secrets": [{"name": "TOKEN", "kind": "text", "value": "x"}]}`)
	require.NoError(t, errors.Join(err, w.Close()))

	cmd := latchkeyCommand(t, "secret", "list", "--vault", "secrets.age")
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "secrets.age"), file.Bytes(), 0o600))
	typeIn, shown := onTerminal(t, cmd)
	shown.Await(t, "Passphrase of secrets.age: ")
	typeIn("quince heron\r")
	shown.Await(t, "TOKEN")
	assert.Equal(t, 0, exitStatus(cmd))
	assert.NotContains(t, shown.String(), "heron")
}

func TestANewVaultsPassphraseMustBeTypedAlikeTwice(t *testing.T) {
	cmd := latchkeyCommand(t, "secret", "set", "TOKEN", "--vault", "secrets.age")
	typeIn, shown := onTerminal(t, cmd)
	shown.Await(t, "Passphrase of secrets.age: ")
	typeIn("quince heron\r")
	shown.Await(t, "again: ")
	typeIn("quince herno\r")
	shown.Await(t, "differ")
	assert.Equal(t, statusUsage, exitStatus(cmd))
}

func TestCtrlCAtAPromptStoresNothing(t *testing.T) {
	cmd := latchkeyCommand(t, "secret", "set", "TOKEN", "--vault", "secrets.age")
	cmd.Env = append(cmd.Env, "LATCHKEY_VAULT_PASSPHRASE=quince heron")
	typeIn, shown := onTerminal(t, cmd)
	shown.Await(t, "Value of TOKEN: ")
	typeIn("half\x03")
	assert.Equal(t, statusInterrupted, exitStatus(cmd))
	assert.NoFileExists(t, filepath.Join(cmd.Dir, "secrets.age"))
}

func TestAWaitShowsProgressOnATerminalAndErasesIt(t *testing.T) {
	server := inboxtest.New(t)
	mailbox, err := server.Environ()
	require.NoError(t, err)
	cmd := latchkeyCommand(t, "mail", "wait", "--wait", "2m", "--code")
	cmd.Env = append(cmd.Env, mailbox...)
	_, shown := onTerminal(t, cmd)
	shown.Await(t, "Waiting up to 2m0s for mail: ")
	require.NoError(t, server.Deliver(inboxtest.Mail{Text: "Your verification code is 481207."}))
	shown.Await(t, "     \r481207\r\n")
	assert.Equal(t, 0, exitStatus(cmd))
}
