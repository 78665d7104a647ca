package hub

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// retention is how long an entry outlives the last caller that could have wanted it.
const retention = 15 * time.Minute

// An entry is a message in an index.
type entry struct {
	source.Item // without Header and Body

	index    *index
	mail     *Mail     // nil until the header has been fetched
	content  Content   // nil unless it is in the cache
	arrived  time.Time // zero unless it was seen to arrive
	wanted   time.Time // when it was last in some caller's window
	seenLook uint64    // the look after which the source last showed that it is there
	trouble
}

func byCursor(a, b *entry) int { return cmp.Compare(a.Cursor, b.Cursor) }

// search returns where in entries, which are in order, a cursor is or would be.
func search(entries []*entry, cursor source.Cursor) (int, bool) {
	return slices.BinarySearchFunc(entries, cursor, func(e *entry, c source.Cursor) int { return cmp.Compare(e.Cursor, c) })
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

	unread   []*entry // those without a header, in order
	postings map[gram]*posting
}

func newIndex(folder source.Folder, listing source.Listing) *index {
	return &index{folder: folder, name: listing.Folder, epoch: listing.End.Epoch, floor: beyond, postings: make(map[gram]*posting)}
}

// add makes entries for the items that have none, and returns the entry of each item.
func (x *index) add(items []source.Item) (entries []*entry, added int) {
	had, now := len(x.entries), time.Now()
	made := make(map[source.Cursor]*entry)
	for _, item := range items {
		e := made[item.Cursor]
		if i, found := search(x.entries[:had], item.Cursor); found {
			e = x.entries[i]
		} else if e == nil {
			e = &entry{index: x, wanted: now, Item: source.Item{Cursor: item.Cursor, ID: item.ID, Received: item.Received}}
			if x.end != 0 && e.Cursor >= x.end {
				e.arrived = now
			}
			x.entries, x.unread, made[e.Cursor] = append(x.entries, e), append(x.unread, e), e
		}
		entries = append(entries, e)
	}
	if len(made) > 0 && !slices.IsSortedFunc(x.entries[max(0, had-1):], byCursor) {
		slices.SortFunc(x.entries, byCursor)
		slices.SortFunc(x.unread, byCursor)
	}
	return entries, len(made)
}

// covers reports whether the index has every mail of a window.
func (x *index) covers(w Window) bool {
	return max(w.After.Next, source.Start) >= x.floor || !x.since.IsZero() && !w.Since.Before(x.since)
}

// unreadIn returns the entries in r that lack a header, newest first.
func (x *index) unreadIn(r reach) (found []*entry) {
	for _, e := range slices.Backward(x.unread) {
		if r.mayHold(e) {
			found = append(found, e)
		}
	}
	return found
}

// outside returns the newest n entries that are not in r, newest first.
func (x *index) outside(r reach, n int) (found []*entry) {
	for _, e := range slices.Backward(x.entries) {
		if len(found) == n {
			break
		}
		if !e.Gone && !r.mayHold(e) {
			found = append(found, e)
		}
	}
	return found
}

// prune notes that the entries in r have been wanted, and forgets those that have not for a while.
func (x *index) prune(r reach) {
	now, had := time.Now(), len(x.entries)
	x.entries = slices.DeleteFunc(x.entries, func(e *entry) bool {
		if r.mayHold(e) {
			e.wanted = now
		}
		if e.Gone || now.Sub(e.wanted) < retention {
			return e.Gone
		}
		x.floor, e.Gone = max(x.floor, e.Cursor+1), true
		if !x.since.IsZero() && !e.Received.Before(x.since) {
			x.since = e.Received.Add(time.Second)
		}
		return true
	})
	if len(x.entries) == had {
		return
	}
	isGone := func(e *entry) bool { return e.Gone }
	x.unread = slices.DeleteFunc(x.unread, isGone)
	for g, p := range x.postings {
		p.entries = slices.DeleteFunc(p.entries, isGone)
		x.dropIfEmpty(g)
	}
}

// A gram is four bytes in a row of one header field. Mail is filed under each gram that it holds, and
// a waiter under the rarest gram that it asks for. So the two meet without every mail being tried
// against every waiter.
type gram struct {
	field byte
	bytes uint32
}

// A posting is what is filed under one gram. The zero gram has every mail, and the waiters that ask
// for no other.
type posting struct {
	entries  []*entry
	unsorted bool
	waiters  set[*Waiter]
}

const toField, fromField, subjectField = 't', 'f', 's'

func grams(field byte, text string) iter.Seq[gram] {
	return func(yield func(gram) bool) {
		for i := 0; i+4 <= len(text); i++ {
			if !yield(gram{field, binary.LittleEndian.Uint32([]byte(text[i : i+4]))}) {
				return
			}
		}
	}
}

func (x *index) posting(g gram) *posting {
	if x.postings[g] == nil {
		x.postings[g] = new(posting)
	}
	return x.postings[g]
}

func (x *index) dropIfEmpty(g gram) {
	if p := x.postings[g]; p != nil && len(p.entries)+len(p.waiters) == 0 {
		delete(x.postings, g)
	}
}

// file files an entry whose header has just come, and offers it to the waiters that it may suit.
func (x *index) file(e *entry) {
	under := func(g gram) {
		p := x.posting(g)
		if n := len(p.entries); n > 0 {
			if p.entries[n-1] == e {
				return
			}
			p.unsorted = p.unsorted || p.entries[n-1].Cursor > e.Cursor
		}
		p.entries = append(p.entries, e)
		for w := range p.waiters {
			w.offer(e)
		}
	}
	under(gram{})
	for field, text := range map[byte]Text{toField: e.mail.Folded.To, fromField: e.mail.Folded.From, subjectField: e.mail.Folded.Subject} {
		for g := range grams(field, text.folded) {
			under(g)
		}
	}
}

// rarest returns the gram of a filter under which the least is filed.
func (x *index) rarest(f Filter) (best gram) {
	least := -1
	for field, phrases := range map[byte][]Phrase{toField: f.To, fromField: f.From, subjectField: f.Subject} {
		for _, phrase := range phrases {
			for g := range grams(field, phrase.folded) {
				p := x.postings[g]
				if p == nil {
					return g
				}
				if n := len(p.entries) + len(p.waiters); least < 0 || n < least {
					best, least = g, n
				}
			}
		}
	}
	return best
}

// between yields the entries under a gram from one cursor up and below another, newest first.
func (x *index) between(g gram, from, below source.Cursor) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		p := x.postings[g]
		if p == nil {
			return
		}
		if p.unsorted {
			slices.SortFunc(p.entries, byCursor)
			p.unsorted = false
		}
		n, _ := search(p.entries, below)
		for _, e := range slices.Backward(p.entries[:n]) {
			if e.Cursor < from || !e.Gone && !yield(e) {
				return
			}
		}
	}
}

// cacheSize is how many bytes of downloaded mail are kept.
const cacheSize = 8 << 20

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
