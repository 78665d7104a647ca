package imap

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	// maxBatch is the most messages in one command, which then stays under the 8 KB that every server takes.
	maxBatch = 500

	// On a far link, this many headers or fewer come with their text if it is this short. That saves a
	// round trip, at the price of a few mails that nobody wanted.
	eagerMessages = 4
	eagerText     = 64 << 10

	smallMessage = 256 << 10 // up to this size a message is cheaper to fetch whole than in parts
	maxPrefix    = 1 << 20   // the most that is fetched of a message in one piece
	maxSection   = 8 << 20   // and of its text parts
	batchBytes   = 512 << 10 // of small messages in one command, for which other callers have to wait
)

// An answer is what the server said of one message.
type answer struct {
	*imapclient.FetchMessageBuffer
}

// section returns the whole message, its header or a part. It returns nil if the answer lacks it.
func (a answer) section(specifier imap.PartSpecifier, part ...int) []byte {
	if a.FetchMessageBuffer == nil {
		return nil
	}
	for _, s := range a.BodySection {
		if s.Section.Specifier == specifier && slices.Equal(s.Section.Part, part) {
			return s.Bytes
		}
	}
	return nil
}

// item returns what the answer shows. An empty header is not believed: servers give one for a request
// that they have misread.
func (a answer) item() source.Item {
	item := source.Item{
		Cursor: source.Cursor(a.UID), Size: a.RFC822Size, Received: a.InternalDate,
		Gone: slices.Contains(a.Flags, imap.FlagDeleted),
	}
	header, text := a.section(imap.PartSpecifierHeader), a.section(imap.PartSpecifierNone)
	if len(bytes.TrimSpace(header)) > 0 {
		item.Header = header
	} else if len(text) > 0 {
		item.Header = text
	}
	if len(text) > 0 && len(text) < eagerText && item.Size < eagerText {
		item.Body = &source.Body{Raw: text}
	}
	return item
}

// fetch returns the answers in order of UID; with an error, those that had come whole. With refresh
// it sends NOOP ahead of the command.
func (c *conn) fetch(set imap.NumSet, options *imap.FetchOptions, refresh bool) (answers []answer, err error) {
	err = c.slow(func() error {
		if refresh {
			defer c.client.Noop().Wait() //nolint:errcheck // whatever is wrong shows in the fetch
		}
		messages, err := c.client.Fetch(set, options).Collect()
		for _, m := range messages {
			answers = append(answers, answer{m})
		}
		return err
	})
	slices.SortFunc(answers, func(a, b answer) int { return cmp.Compare(a.UID, b.UID) })
	return answers, err
}

// fetchMails returns the answers by cursor. When the server stops at its limit, it asks for the rest.
func (c *conn) fetchMails(mails []source.Item, options *imap.FetchOptions) (map[source.Cursor]answer, error) {
	var left []imap.UID
	for _, m := range mails {
		left = append(left, imap.UID(m.Cursor))
	}
	slices.Sort(left)
	found := make(map[source.Cursor]answer, len(mails))
	for len(left) > 0 {
		asked := c.batchSize(len(left))
		answers, err := c.fetch(imap.UIDSetNum(left[:asked]...), options, false)
		for _, a := range answers {
			found[source.Cursor(a.UID)] = a
		}
		switch {
		case c.state == closed || !c.status().cutShort:
			if err != nil {
				return found, err
			}
			left = left[asked:]
		case len(answers) == 0 && c.batchSize(asked) == asked:
			return found, cmp.Or(err, c.source.withheld())
		default:
			left = slices.DeleteFunc(left, func(uid imap.UID) bool { return found[source.Cursor(uid)].FetchMessageBuffer != nil })
		}
	}
	return found, nil
}

// Fetch implements [source.Folder].
func (f *folder) Fetch(ctx context.Context, part source.Part, mails []source.Item) ([]source.Item, error) {
	c, err := f.ensureOpen(ctx)
	if err != nil {
		return nil, err
	}
	mails = slices.Clone(mails[:min(len(mails), maxBatch)])
	for i := range mails {
		mails[i].Failed = true // until it has come
	}
	switch {
	case part == source.Presence:
		return checkPresence(c, mails)
	case part == source.Header:
		err = f.fetchHeaders(c, mails)
	case mails[0].Size > smallMessage:
		mails = mails[:1]
		err = f.fetchLarge(c, &mails[0])
	default:
		mails = smallBatch(mails)
		err = fetchPrefixes(c, mails)
	}
	return f.explainMissing(c, mails, err)
}

func checkPresence(c *conn, mails []source.Item) ([]source.Item, error) {
	answers, err := c.fetchMails(mails, &imap.FetchOptions{Flags: true})
	if err != nil {
		return nil, err
	}
	for i, m := range mails {
		a, listed := answers[m.Cursor]
		mails[i].Failed, mails[i].Gone = false, !listed || a.item().Gone
	}
	return mails, nil
}

func failed(mails []source.Item) []source.Item {
	return slices.DeleteFunc(slices.Clone(mails), func(m source.Item) bool { return !m.Failed })
}

// explainMissing finds out which of the mails that did not come have been deleted. It returns an error if
// any others are left, or if the connection has ended.
func (f *folder) explainMissing(c *conn, mails []source.Item, err error) ([]source.Item, error) {
	missed := failed(mails)
	switch {
	case c.state == closed:
		return mails, err
	case len(missed) == 0:
		return mails, nil
	case source.Details(err).RetryAfter > 0:
		return mails, err
	}
	checked, checkErr := checkPresence(c, missed)
	if c.state == closed {
		return mails, checkErr
	}
	gone := make(map[source.Cursor]bool)
	for _, m := range checked {
		gone[m.Cursor] = m.Gone
	}
	for i, m := range mails {
		if gone[m.Cursor] {
			mails[i].Gone, mails[i].Failed = true, false
		}
	}
	if len(failed(mails)) == 0 {
		return mails, nil
	}
	return mails, cmp.Or(err, f.source.withheld())
}

func span(offset, size int64, part ...int) *imap.FetchItemBodySection {
	return &imap.FetchItemBodySection{Part: part, Partial: &imap.SectionPartial{Offset: offset, Size: size}, Peek: true}
}

func describing(sections ...*imap.FetchItemBodySection) *imap.FetchOptions {
	return &imap.FetchOptions{Flags: true, RFC822Size: true, InternalDate: true, BodySection: sections}
}

// headerOptions asks for the header fields of n messages. ENVELOPE would lack Delivered-To.
func (f *folder) headerOptions(n int) *imap.FetchOptions {
	options := describing(&imap.FetchItemBodySection{Specifier: imap.PartSpecifierHeader, HeaderFields: source.HeaderFields(), Peek: true})
	if n <= eagerMessages && f.source.isFar() && !f.wary {
		options.BodySection = append(options.BodySection, span(0, eagerText))
	}
	return options
}

// fetchHeaders falls back on the whole header, and then on the start of the message.
func (f *folder) fetchHeaders(c *conn, mails []source.Item) (err error) {
	for _, options := range []*imap.FetchOptions{
		f.headerOptions(len(mails)),
		describing(&imap.FetchItemBodySection{Specifier: imap.PartSpecifierHeader, Peek: true}),
		describing(span(0, eagerText)),
	} {
		var answers map[source.Cursor]answer
		answers, err = c.fetchMails(failed(mails), options)
		for i, m := range mails {
			a, ok := answers[m.Cursor]
			if !ok {
				continue
			}
			item := a.item()
			if text := a.section(imap.PartSpecifierNone); text != nil && len(text) == 0 && item.Size == 0 && err == nil {
				item.Header, item.Body = []byte{}, &source.Body{} // a message of no bytes at all
			}
			if item.Header != nil || item.Gone {
				mails[i] = item
			}
		}
		f.wary = err != nil
		if err != nil && (c.state == closed || len(mails) > 1 || source.Details(err).Fault == source.Busy) {
			break
		}
	}
	return err
}

// smallBatch returns the leading small messages, as many as one command should fetch.
func smallBatch(mails []source.Item) []source.Item {
	var total int64
	for n, m := range mails {
		if total += m.Size; m.Size > smallMessage || total > batchBytes {
			return mails[:n]
		}
	}
	return mails
}

// fetchPrefixes fetches messages whole, or their first megabyte.
func fetchPrefixes(c *conn, mails []source.Item) error {
	answers, err := c.fetchMails(mails, &imap.FetchOptions{Flags: true, BodySection: []*imap.FetchItemBodySection{span(0, maxPrefix)}})
	for i, m := range mails {
		a := answers[m.Cursor]
		if raw := a.section(imap.PartSpecifierNone); len(raw) > 0 {
			mails[i].Body = &source.Body{Raw: raw, Cut: len(raw) == maxPrefix || len(raw) == maxSection}
			mails[i].Failed, mails[i].Gone = false, a.item().Gone
		}
	}
	return err
}
