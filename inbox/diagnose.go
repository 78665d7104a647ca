package inbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/latchkey/latchkey/internal/mail/hub"
)

// maxCandidates is how many mails are checked for each kind of near miss.
const maxCandidates = 5

// What a search can leave unchecked.
const (
	uncheckedLatest = "all of the recent mail"
	uncheckedOlder  = "older and similar mail"
	uncheckedSpam   = "the spam folder"
)

func (s *search) noMessage(misses []NearMiss, unchecked ...string) *NoMessageError {
	if !s.hasSpam {
		unchecked = slices.DeleteFunc(unchecked, func(what string) bool { return what == uncheckedSpam })
	}
	return &NoMessageError{Query: s.query, Folder: s.folder, Waited: s.wait, NearMisses: misses, Unchecked: unchecked}
}

// A candidate is a mail whose header makes it a near miss, if it is still there and its text agrees.
type candidate struct {
	reason MissReason
	mail   *hub.Mail
}

// diagnose returns the error for a wait in vain. It makes do with what it can read in time, and says
// what that leaves out.
func (s *search) diagnose(ctx context.Context) error {
	var unchecked []string
	surveyErr := s.hub.Survey(ctx, s.filters.window())
	misses, err := s.confirm(ctx, s.folderCandidates())
	if cmp.Or(surveyErr, err) != nil {
		unchecked = append(unchecked, uncheckedOlder)
	}

	if s.hasSpam {
		surveyErr = s.hub.SurveySpam(ctx)
		var spam []NearMiss
		spam, err = s.confirm(ctx, s.spamCandidates())
		if misses = append(spam, misses...); len(spam) == 0 && cmp.Or(surveyErr, err) != nil {
			unchecked = append(unchecked, uncheckedSpam)
		}
	}

	if errors.Is(cmp.Or(surveyErr, err), ErrClosed) {
		return ErrClosed
	}
	// A missing folder of files is listed as empty. Only counting its mail tells the two apart.
	if s.dir != nil && len(s.hub.Find(filters{}.in(hub.Window{}), 1)) == 0 {
		if _, err := s.hub.Count(ctx); errors.Is(err, ErrFolderNotFound) {
			return err
		}
	}
	return s.noMessage(misses, unchecked...)
}

// folderCandidates returns the candidates in the folder itself, the likeliest explanation first.
func (s *search) folderCandidates() (candidates []candidate) {
	add := func(reason MissReason, mails ...*hub.Mail) {
		for _, m := range mails {
			if m != nil {
				candidates = append(candidates, candidate{reason, m})
			}
		}
	}
	own, window := s.filters[0], s.filters.window()
	// addWithout adds the mails in the window that would match, if only the query were the looser one.
	addWithout := func(reason MissReason, looser filter) {
		looser.side = own.side
		rest := append(filters{looser}, s.scope...)
		if !slices.ContainsFunc(rest, filter.readsHeader) {
			return // any mail at all would do, and so none is close
		}
		f := rest.in(window)
		f.Accept = func(m *hub.Mail) bool { return rest.passHeader(m) && !own.passesHeader(m) && rest.passMarks(m) }
		add(reason, s.hub.Find(f, maxCandidates)...)
	}

	add(MissUnreadable, s.unreadable)
	tooOld := s.filters.in(s.scope.window())
	tooOld.Accept = func(m *hub.Mail) bool {
		return s.filters.passHeader(m) && s.scope.passMarks(m) && (!window.Holds(m) || !s.filters.passMarks(m))
	}
	add(MissTooOld, s.hub.Find(tooOld, maxCandidates)...)
	add(MissContent, s.rejected)
	if own.subject != (hub.Phrase{}) {
		addWithout(MissSubject, filter{to: own.to, recipient: own.recipient, from: own.from})
	}
	if own.from != (hub.Phrase{}) {
		addWithout(MissSender, filter{to: own.to, recipient: own.recipient, subject: own.subject})
	}
	if own.hasRecipient() {
		addWithout(MissRecipient, filter{from: own.from, subject: own.subject})
	}
	return candidates
}

// spamCandidates goes by the clock, since a mark means nothing in another folder. Where a mark bounds
// what the caller may see, only mail that is sure to be later counts.
func (s *search) spamCandidates() (candidates []candidate) {
	since := cmp.Or(s.filters.window().Since, s.start.Add(-defaultSince).Truncate(time.Second))
	if s.scope.window().After.Next > 0 && !since.After(s.scopeSet) {
		since = s.scopeSet.Add(time.Nanosecond)
	}
	for _, m := range s.hub.FindSpam(s.filters.in(hub.Window{Since: since}), maxCandidates) {
		candidates = append(candidates, candidate{MissSpam, m})
	}
	return candidates
}

// confirm returns the first candidate of each kind that is still there, and passes what applies of the
// filters on the text. The candidates are from one folder.
func (s *search) confirm(ctx context.Context, candidates []candidate) (misses []NearMiss, _ error) {
	required := func(reason MissReason) filters {
		if reason == MissSpam || reason == MissTooOld {
			return s.filters
		}
		return s.scope
	}
	var mails []*hub.Mail
	withText := s.onMiss != nil
	for _, each := range candidates {
		mails, withText = append(mails, each.mail), withText || required(each.reason).readBody()
	}
	if len(mails) == 0 {
		return nil, nil
	}
	waiter := s.hub.Examine(mails, withText)
	defer waiter.Close()
	for {
		m, c, err := next(ctx, waiter)
		if m == nil {
			return misses, err
		}
		i := slices.IndexFunc(candidates, func(each candidate) bool { return each.mail == m })
		reason := candidates[i].reason
		candidates = candidates[i+1:]
		if len(misses) > 0 && misses[len(misses)-1].Reason == reason {
			continue
		}
		if fs := required(reason); (fs.readBody() || s.onMiss != nil) && (c.message == nil || !fs.passBody(c)) {
			continue
		}
		if s.onMiss != nil {
			s.onMiss(c.copy())
		}
		to := slices.Compact(slices.Sorted(slices.Values(m.Recipients)))
		misses = append(misses, NearMiss{Reason: reason, Folder: m.Folder, From: m.From, Subject: m.Subject, To: to, Received: m.Received})
	}
}
