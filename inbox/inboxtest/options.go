package inboxtest

import (
	"crypto/tls"
	"strings"

	"github.com/emersion/go-sasl"

	"github.com/latchkey/latchkey/inbox"
)

// An Option configures a [Server]. Of two that set the same thing, the later counts.
type Option struct{ apply func(*options) }

type options struct {
	inMemory, startTLS, oauthOnly bool
	mechanisms                    []string // of IMAP
	imapListen, smtpListen        string

	smtpSecurity    inbox.Security
	smtpCertificate *tls.Certificate
	onMail          func(*inbox.Message, []string)
}

func newOptions(opts []Option) options {
	o := options{mechanisms: []string{sasl.Plain, xoauth2, sasl.OAuthBearer}, smtpSecurity: inbox.Plaintext}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&o)
		}
	}
	return o
}

// ListenSMTP takes mail at a fixed address, for an application that is already running or is in a
// container. The address is "host:port", or a port alone for loopback. An empty address keeps the
// default, which is a free port on loopback.
//
// With "0.0.0.0:2525" or ":2525" the server listens on every network of this machine. Whoever can
// reach the port can then put mail before the test or agent that reads it, and can push other
// mail out. They cannot read mail there, and no mail is ever sent on.
func ListenSMTP(addr string) Option { return Option{func(o *options) { o.smtpListen = addr }} }

// ListenIMAP serves the mailbox at a fixed address, which is written as for [ListenSMTP]. Whoever
// can reach the port still needs [Server.Password] to read the mail. It does not go with [InMemory].
func ListenIMAP(addr string) Option { return Option{func(o *options) { o.imapListen = addr }} }

// SMTPStartTLS makes the SMTP port offer STARTTLS, for a mailer that insists on it. Mail is still
// taken without. The mailer has to trust [Server.CertificatePEM] or check no certificate.
//
// It is not the default because many mailers upgrade whenever they can, and then fail on a
// certificate that they do not know.
func SMTPStartTLS() Option { return Option{func(o *options) { o.smtpSecurity = inbox.StartTLS }} }

// SMTPImplicitTLS makes the SMTP port speak TLS from the first byte, as port 465 does. The mailer
// has to trust [Server.CertificatePEM] or check no certificate.
func SMTPImplicitTLS() Option { return Option{func(o *options) { o.smtpSecurity = inbox.TLS }} }

// SMTPCertificate makes the SMTP port present cert in place of the server's own certificate, which
// is new at each start. It is for an application that was told whom to trust before the server
// started, or that knows the server by another name. It needs [SMTPStartTLS] or [SMTPImplicitTLS].
func SMTPCertificate(cert tls.Certificate) Option {
	return Option{func(o *options) { o.smtpCertificate = &cert }}
}

// OnMail calls report once for each mail that comes by SMTP, with the recipients on its envelope.
// The mail is in the mailbox by then. The calls come one at a time, and the sender waits for each,
// so report must not close the server. The message has no Mark, and only Received if it cannot be
// parsed.
func OnMail(report func(msg *inbox.Message, recipients []string)) Option {
	return Option{func(o *options) { o.onMail = report }}
}

// InMemory uses pipes in place of sockets, so that the server works under [testing/synctest], where
// a wait of 30 seconds takes no time. Start the server inside the bubble.
func InMemory() Option { return Option{func(o *options) { o.inMemory = true }} }

// StartTLS makes the IMAP port begin unencrypted, and take a login only after STARTTLS. For the
// SMTP port there is [SMTPStartTLS].
func StartTLS() Option { return Option{func(o *options) { o.startTLS = true }} }

// OAuth2Only makes the IMAP port refuse passwords, as Microsoft 365 does, and offer just the given
// mechanism: "XOAUTH2" or "OAUTHBEARER". The token is [Server.Password].
func OAuth2Only(mechanism string) Option {
	return Option{func(o *options) { o.oauthOnly, o.mechanisms = true, []string{strings.ToUpper(mechanism)} }}
}
