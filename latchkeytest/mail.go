package latchkeytest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/cli/settings"
	"github.com/latchkey/latchkey/internal/runfolder/runmail"
)

const noMailWait = 3 * time.Second

// SMTPAddr returns the "host:port" to which the application should send its mail: that of the fake server,
// whether this process or "latchkey run --inbox" has started it. It takes any recipient, and needs no
// login and no TLS. With a real mailbox there is no such address, and the test fails.
func (k *Kit) SMTPAddr() string {
	k.Helper()
	if k.mailbox.fake != nil {
		k.mailbox.addrGiven.Store(true)
		return k.mailbox.fake.SMTPAddr()
	}
	addr := os.Getenv("SMTP_ADDR")
	if addr == "" {
		k.check(errors.New("the mailbox is a real one, so the application sends by its own settings; for the fake server, " +
			"unset IMAP_HOST, INBOX_MAILPIT_URL and INBOX_DIR"))
	}
	return addr
}

// Address returns a new address that reaches the mailbox. On a real one it is made from
// LATCHKEY_RECIPIENT, or else from the IMAP user name, as [inbox.UniqueAddress] describes.
func (k *Kit) Address() string {
	k.Helper()
	base, err := settings.BaseAddress()
	if err != nil && k.mailbox.fake != nil {
		base, err = k.mailbox.fake.Config().Username, nil
	}
	k.check(err)
	address := inbox.UniqueAddress(base)
	k.watch(address)
	return address
}

// Code waits for the next mail to address that holds a code, and returns the code. No mail's code is given
// twice. If none comes within 30 seconds, or before the test's deadline, the test fails with the near misses.
func (k *Kit) Code(address string) string {
	k.Helper()
	return k.part(address, runmail.Code)
}

// Link is like [Kit.Code] for the link that the mail asks its reader to open.
func (k *Kit) Link(address string) string {
	k.Helper()
	return k.part(address, runmail.Link)
}

// Mail waits for the next mail that matches q: one whose code and link nobody has been given. It waits for
// q.Wait, and otherwise as [Kit.Code] does. Mail from before the test counts only if q.Since or q.After
// asks for it.
func (k *Kit) Mail(q inbox.Query) *inbox.Message {
	k.Helper()
	return k.next(q, runmail.Whole)
}

// NoMail fails the test if [Kit.Mail] would find a mail within q.Wait, which is three seconds by default.
// It also fails if the mailbox cannot be read.
func (k *Kit) NoMail(q inbox.Query) {
	k.Helper()
	k.watch(q.Recipient)
	q.Wait = cmp.Or(q.Wait, noMailWait)
	if k.fit(q.Wait) < q.Wait {
		k.check(fmt.Errorf("the test's deadline leaves no %v to see that no mail comes; raise -timeout", q.Wait))
	}
	ctx, cancel := k.context(unlimited)
	defer cancel()
	k.check(k.mail.None(ctx, runmail.Request{Query: q}))
}

func (k *Kit) part(address string, part runmail.Part) string {
	k.Helper()
	if strings.TrimSpace(address) == "" { // an empty Recipient would match the mail of every test
		k.check(fmt.Errorf("the address to which the %s should come is empty", part))
	}
	value, _ := part.Of(k.next(inbox.Query{Recipient: address}, part))
	return value
}

func (k *Kit) next(q inbox.Query, part runmail.Part) *inbox.Message {
	k.Helper()
	k.watch(q.Recipient)
	q.Wait = k.fit(cmp.Or(q.Wait, runmail.DefaultWait))
	ctx, cancel := k.context(unlimited)
	defer cancel()
	msg, giveaways, err := k.mail.Next(ctx, runmail.Request{Query: q, Part: part})
	if err != nil && k.mailbox.fake != nil && !k.mailbox.addrGiven.Load() {
		err = fmt.Errorf("%w\nNo mailbox is set, and no test has asked for the fake one's SMTPAddr: give that to the application, "+
			"or set IMAP_HOST, INBOX_MAILPIT_URL or INBOX_DIR", err)
	}
	k.check(err)
	masks().Scrubber().Add(giveaways...)
	return msg
}

// watch adds an address to those whose mail is listed if the test fails.
func (k *Kit) watch(address string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if address != "" && !slices.Contains(k.addresses, address) {
		k.addresses = append(k.addresses, address)
	}
}

func (k *Kit) listMailOfFailedTest() {
	k.Helper()
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.Failed() || len(k.addresses) == 0 {
		return
	}
	ctx, cancel := k.context(reportTime)
	defer cancel()
	mails, err := k.mail.List(ctx, k.addresses)
	if err != nil {
		k.Log("latchkey: the test's mail cannot be listed:", err)
		return
	}
	var list strings.Builder
	for _, msg := range mails {
		masks().Scrubber().Add(runmail.Giveaways(msg)...) // the subject often holds the code
		fmt.Fprintf(&list, "\n  %s to %s from %q: %q", msg.Received.Local().Format(time.TimeOnly), strings.Join(msg.To, ", "), msg.From, msg.Subject)
	}
	k.Logf("latchkey: mail that came to %s:%s", strings.Join(k.addresses, ", "), cmp.Or(list.String(), " none"))
}
