package hub

import (
	"cmp"
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

const (
	retention = 15 * time.Minute // how long a header is kept once it is in no caller's window
	cacheSize = 8 << 20          // bytes of downloaded mail that are kept
)

// An entry is a message in an index.
type entry struct {
	source.Item // without Header and Body
	trouble

	index   *index
	mail    *Mail     // nil until the header has been fetched
	content Content   // nil unless it is in the cache
	arrived time.Time // zero unless it was seen to arrive
	wanted  time.Time // when it was last found in some caller's window
	seenAt  tick      // the look after which the source last showed that it is there
}

func byCursor(a, b *entry) int { return cmp.Compare(a.Cursor, b.Cursor) }

// search returns where in entries, which are in order, a cursor is or would be.
func search(entries []*entry, cursor source.Cursor) (int, bool) {
	return slices.BinarySearchFunc(entries, cursor, func(e *entry, c source.Cursor) int { return cmp.Compare(e.Cursor, c) })
}

// insert adds e to entries, which are in order, unless it is among them.
func insert(entries []*entry, e *entry) []*entry {
	if i, found := search(entries, e.Cursor); !found {
		return slices.Insert(entries, i, e)
	}
	return entries
}

// byRecipient lists mails in order under each of their recipients, folded, and all of them under "". So a
// caller who names its recipient is asked about no other mail.
type byRecipient map[string][]*entry

// add takes entries that have their headers.
func (r byRecipient) add(entries []*entry) {
	for _, e := range entries {
		r[""] = insert(r[""], e)
		for _, address := range e.mail.Recipients {
			address = fold(address)
			r[address] = insert(r[address], e)
		}
	}
}

// An index is the part of a folder that callers have asked about. It does not follow deletions:
// they show when a mail is fetched or confirmed, which comes before any is returned.
type index struct {
	folder source.Folder
	name   string
	epoch  uint32
	end    source.Cursor // just above the newest mail

	entries []*entry      // in order
	floor   source.Cursor // entries has every mail from here up,
	since   time.Time     // and, unless this is zero, every mail received since then
	unread  []*entry      // those without a header, in order
	read    byRecipient   // the others

	lookedAt   tick // the last look that asked the server,
	verifiedAt tick // and the last thorough one
	count      int
	countedAt  tick
}

// add returns the entry of an item, which it makes if there is none.
func (x *index) add(item source.Item) *entry {
	if i, found := search(x.entries, item.Cursor); found {
		return x.entries[i]
	}
	e := &entry{index: x, wanted: time.Now(), Item: source.Item{Cursor: item.Cursor, ID: item.ID, Received: item.Received}}
	if x.end != 0 && e.Cursor >= x.end {
		e.arrived = e.wanted
	}
	x.entries, x.unread = insert(x.entries, e), insert(x.unread, e)
	return e
}

// noteLook records a look that has succeeded, and that the mails whose headers it brought are there.
func (x *index) noteLook(at tick, depth source.Depth, mails []described) {
	if depth >= source.Fresh {
		x.lookedAt = at
	}
	if depth == source.Thorough {
		x.verifiedAt = at
	}
	for _, m := range mails {
		if m.mail != nil {
			x.add(m.Item).seenAt = x.lookedAt
		}
	}
}

// covers reports whether the index has every mail of a window.
func (x *index) covers(w Window) bool {
	return max(w.After.Next, source.Start) >= x.floor || !x.since.IsZero() && !w.Since.Before(x.since)
}

// find is [Hub.Find]. A nil index has no mail.
func (x *index) find(f Filter, n int) (found []*Mail) {
	if x == nil {
		return nil
	}
	for _, e := range slices.Backward(x.read[f.Recipient.folded]) {
		if len(found) < n && !e.Gone && f.Window.Holds(e.mail) && f.Accept(e.mail) {
			found = append(found, e.mail)
		}
	}
	return found
}

// keepOutside notes that the newest n entries outside a window are wanted. It returns the cursor of the
// oldest of them, or [source.Start] if there are fewer.
func (x *index) keepOutside(w Window, n int) source.Cursor {
	now := time.Now()
	for _, e := range slices.Backward(x.entries) {
		if e.wanted = now; !e.Gone && !w.mayHold(e) {
			if n--; n == 0 {
				return e.Cursor
			}
		}
	}
	return source.Start
}

// prune notes that the entries in the windows are wanted, and forgets those that have not been for a while.
func (x *index) prune(windows []Window) {
	if x == nil {
		return
	}
	now := time.Now()
	for _, e := range x.entries {
		if slices.ContainsFunc(windows, func(w Window) bool { return w.mayHold(e) }) {
			e.wanted = now
		}
		if !e.Gone && now.Sub(e.wanted) >= retention {
			x.floor, e.Gone = max(x.floor, e.Cursor+1), true
			if !x.since.IsZero() && !e.Received.Before(x.since) {
				x.since = e.Received.Add(time.Second)
			}
		}
	}
	isGone := func(e *entry) bool { return e.Gone }
	x.entries, x.unread = slices.DeleteFunc(x.entries, isGone), slices.DeleteFunc(x.unread, isGone)
	for address, entries := range x.read {
		if x.read[address] = slices.DeleteFunc(entries, isGone); len(x.read[address]) == 0 {
			delete(x.read, address)
		}
	}
}

// A cache holds on to the mail downloaded last, so that callers who filter on the text, and so look at
// the same mails, do not each download and parse them.
type cache struct {
	entries []*entry // oldest download first
	size    int
}

func (c *cache) add(e *entry, content Content) {
	e.content, c.entries, c.size = content, append(c.entries, e), c.size+content.Size()
}

func (c *cache) trim() {
	for ; c.size > cacheSize; c.entries = c.entries[1:] {
		c.size -= c.entries[0].content.Size()
		c.entries[0].content = nil
	}
}
