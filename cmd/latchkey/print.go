package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/latchkey/latchkey/inbox"
	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/internal/mail/mime"
	"github.com/latchkey/latchkey/internal/runfolder/runmail"
)

// printLine writes an answer to standard output.
func printLine(answer string) error {
	_, err := fmt.Println(answer)
	return err
}

// printJSON writes an answer to standard output, as JSON on one line.
func printJSON[T any](answer T) error {
	text, err := human.JSON(answer)
	if err != nil {
		return err
	}
	return printLine(string(text))
}

// partFlags say what to print of a mail. What they ask for is meant for a program, so it is not masked:
// a link that holds the user's address must still open.
type partFlags struct {
	Code bool `help:"Print only the one-time code." xor:"part"`
	Link bool `help:"Print only the link that the mail asks its reader to open." xor:"part"`
	JSON bool `name:"json" help:"Print the whole mail as JSON." xor:"part"`
}

func (f partFlags) part() runmail.Part {
	switch {
	case f.Code:
		return runmail.Code
	case f.Link:
		return runmail.Link
	default:
		return runmail.Whole
	}
}

func (f partFlags) print(s *session, msg *inbox.Message) error {
	switch {
	case f.JSON:
		return printJSON(newMailJSON(msg))
	case f.part() == runmail.Whole:
		return printLine(s.forPeople(readable(msg)))
	}
	found, ok := f.part().Of(msg)
	if !ok {
		return &exitError{statusBadNews, fmt.Errorf("the mail holds no %s; leave out --%[1]s to read it", f.part())}
	}
	return printLine(found)
}

// readable returns the main header fields, the code and the link, and then the text.
func readable(msg *inbox.Message) string {
	code, _ := msg.Code()
	link, _ := msg.Link()
	var date string
	if !msg.Date.IsZero() {
		date = msg.Date.Format(time.RFC1123Z)
	}
	var out strings.Builder
	for _, field := range []struct{ name, value string }{
		{"From:", msg.From},
		{"To:", strings.Join(msg.To, ", ")},
		{"Date:", date},
		{"Subject:", msg.Subject},
		{"Code:", code},
		{"Link:", link},
	} {
		if field.value != "" {
			fmt.Fprintf(&out, "%-8s %s\n", field.name, plainLine(field.value))
		}
	}
	return out.String() + "\n" + strings.TrimSpace(msg.Text)
}

// mailJSON is the output of --json. Scripts depend on it, so a field may be added but never changed.
type mailJSON struct {
	From     string              `json:"from"`
	To       []string            `json:"to"`
	Subject  string              `json:"subject"`
	Date     time.Time           `json:"date,omitzero"`
	Received time.Time           `json:"received,omitzero"`
	Code     string              `json:"code,omitempty"`
	Link     string              `json:"link,omitempty"`
	Codes    []string            `json:"codes"`
	Links    []linkJSON          `json:"links"`
	Text     string              `json:"text"`
	HTML     string              `json:"html"`
	Headers  map[string][]string `json:"headers"`
	Mark     string              `json:"mark,omitempty"`
}

type linkJSON struct {
	URL  string `json:"url"`
	Text string `json:"text"`
}

func newMailJSON(msg *inbox.Message) mailJSON {
	out := mailJSON{
		From: msg.From, Subject: msg.Subject, Date: msg.Date, Received: msg.Received,
		Text: msg.Text, HTML: msg.HTML, Mark: msg.Mark.String(),
		// An empty list is [] and never null.
		To: append([]string{}, msg.To...), Codes: append([]string{}, msg.Codes...), Links: []linkJSON{}, Headers: map[string][]string{},
	}
	out.Code, _ = msg.Code()
	out.Link, _ = msg.Link()
	for _, link := range msg.Links {
		out.Links = append(out.Links, linkJSON{URL: link.URL, Text: link.Text})
	}
	for name, values := range msg.Header {
		for _, value := range values {
			out.Headers[name] = append(out.Headers[name], mime.DecodeField(value))
		}
	}
	return out
}
