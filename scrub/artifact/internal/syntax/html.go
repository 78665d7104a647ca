package syntax

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// HTML is a [Lexer] for a web page. A browser forgives whatever a mask does to markup, so its job is
// to tell text from code. The zero HTML is ready for use.
type HTML struct {
	inTag     bool
	tag       string // the last that was opened
	attribute string // the last in that tag
	valueEnd  string // the bytes that end the attribute's value, inside one
	isData    bool   // the script's type is that of data
	script    *Code  // inside a script or a style
	inCode    bool
}

// Next implements [Lexer].
func (l *HTML) Next(text []byte) (int, Kind) {
	l.inCode = true
	switch {
	case l.valueEnd != "":
		return l.value(text)
	case l.inTag:
		return l.markup(text), Tag
	case l.script != nil && !l.isScriptEnd(text):
		n, kind := l.script.next(text, "<")
		l.inCode = l.script.InCode() && !l.isData
		return n, kind
	}
	if name, ok := bytes.CutPrefix(text, []byte("<")); ok {
		name, isEnd := bytes.CutPrefix(name, []byte("/"))
		if n := nameLen(name); n > 0 && n < len(name) && strings.IndexByte(" \t\r\n/>", name[n]) >= 0 {
			*l = HTML{inTag: true, inCode: true}
			if !isEnd {
				l.tag = strings.ToLower(string(name[:n]))
			}
			return len(text) - len(name) + n, Tag
		}
	}
	l.inCode = false
	return upTo(text, "<"), Plain
}

// Skip implements [Lexer].
func (*HTML) Skip([]byte) int { return 0 }

// InCode implements [Lexer].
func (l *HTML) InCode() bool { return l.inCode }

func (l *HTML) isScriptEnd(text []byte) bool {
	return strings.EqualFold(string(text[:min(len(text), len("</")+len(l.tag))]), "</"+l.tag)
}

// markup reads a part of a tag that is not a value.
func (l *HTML) markup(text []byte) int {
	switch b := text[0]; {
	case b == '>':
		if l.inTag = false; l.tag == "script" || l.tag == "style" {
			l.script = new(Code)
		}
	case b == '=':
		rest := trimBlanks(text[1:])
		if l.valueEnd = " \t\r\n>"; len(rest) > 0 && (rest[0] == '"' || rest[0] == '\'') {
			l.valueEnd, rest = string(rest[:1]), rest[1:]
		}
		if l.tag == "script" && l.attribute == "type" {
			l.isData = dataType.Match(rest)
		}
		return len(text) - len(rest)
	case nameLen(text) > 0:
		l.attribute = strings.ToLower(string(text[:nameLen(text)]))
		return len(l.attribute)
	}
	return 1
}

var dataType = regexp.MustCompile(`^[\w/+]*(?:json|plain|xml)`)

func (l *HTML) value(text []byte) (int, Kind) {
	switch {
	case strings.IndexByte(l.valueEnd, text[0]) < 0:
		l.inCode = isCodeAttribute(l.tag, l.attribute)
		return upTo(text, l.valueEnd), Plain
	case len(l.valueEnd) == 1: // the closing quote
		l.valueEnd = ""
		return 1, Tag
	default:
		l.valueEnd = ""
		return l.markup(text), Tag
	}
}

// isCodeAttribute reports whether the value of an attribute is a script, a style or a drawing, or is
// what a page needs to find its scripts, and they the place to fill.
func isCodeAttribute(tag, attribute string) bool {
	return tag == "script" || tag == "link" || tag == "style" || tag == "div" && attribute == "id" ||
		strings.HasPrefix(attribute, "on") || strings.HasPrefix(attribute, "xmlns") ||
		slices.Contains([]string{"style", "d", "points", "viewbox", "transform", "fill", "stroke"}, attribute)
}

// upTo returns the length of the first byte of text and those that follow it, up to one of the stops.
func upTo(text []byte, stops string) int {
	if n := bytes.IndexAny(text[1:], stops); n >= 0 {
		return 1 + n
	}
	return len(text)
}

// Code is a [Lexer] for a program or a style sheet. One that begins by handing over JSON, as in
// `window.report = {"tests": …}`, is data as far as that goes. The zero Code is ready for use.
type Code struct {
	begun bool
	data  *JSON // while it is being read
}

var dataStart = regexp.MustCompile(`^(\s*(?:[\w$. ]+[=(]\s*)?)(?:\[\s*)?\{\s*"`)

// Next implements [Lexer].
func (l *Code) Next(text []byte) (int, Kind) { return l.next(text, "") }

// next is like Next, but ends a piece of code before the first of the stops.
func (l *Code) next(text []byte, stops string) (int, Kind) {
	if !l.begun {
		l.begun = true
		if start := dataStart.FindSubmatch(text[:min(len(text), Lookahead)]); start != nil {
			if l.data = new(JSON); len(start[1]) > 0 {
				return len(start[1]), Plain
			}
		}
	}
	if l.data != nil {
		if n, kind := l.data.Next(text); kind != Plain {
			return n, kind
		}
		l.data = nil
	}
	return upTo(text, stops), Plain
}

// Skip implements [Lexer].
func (*Code) Skip([]byte) int { return 0 }

// InCode implements [Lexer].
func (l *Code) InCode() bool { return l.data == nil }
