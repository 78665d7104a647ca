package mcpproxy

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/captcha"
	"github.com/latchkey/latchkey/internal/credential"
)

const doNotRetry = "Do not retry, and do not try to solve it or get around it: report this to the user."

// showResult makes the reply to a tool call fit for the model, and adds the notes that it calls for.
func (p *proxy) showResult(ctx context.Context, c *call, reply, result *value) error {
	// Everything is learnt before anything is masked, since one credential may stand in several places.
	text := contentText(result)
	r, hadNotes := c.browser.read(text), len(c.notes)
	r.page.PageText = cmp.Or(r.page.PageText, withoutWebMCP(p.files.snapshotOf(c, r)))
	// A snapshot may run the codes of a list together. The page itself knows where each ends.
	if isKnown(c.browser) && credential.FindRecoveryCodes(ends(r.page.PageText, setUpReach)) != nil {
		p.checkPage(ctx, c)
	}
	if strings.Contains(c.tool(), "storage_") {
		p.learnStored(text)
	}
	c.note(p.learn(reply)...)
	p.files.learn(c, r)
	if len(c.notes) == hadNotes {
		p.enrolByQRCode(ctx, c, r.page.PageText)
	}
	if err := errors.Join(p.checkPictures(ctx, c, result, r), p.files.mask(c, r)); err != nil {
		return err
	}
	p.mask(reply)

	if block, blocked := p.Run.Wall(pageOf(c, result, r.page, text)); blocked {
		c.note(block.Error() + " " + doNotRetry)
	}
	if len(c.notes) > 0 && result.get("task") == nil {
		result.set("content", arrayOf(append(result.get("content").list(), textContent(strings.Join(c.notes, "\n\n")))...))
	}
	return nil
}

// pageOf returns what a result shows of the page, for the search for a wall.
func pageOf(c *call, result *value, page captcha.Run, text string) captcha.Run {
	switch {
	case result.get("isError").isTrue():
		page = captcha.Run{Error: text}
	case c.tool() == "browser_snapshot" && c.args().get("target").text() != "":
		// A part must not be judged as the whole: a page that is nothing but a CAPTCHA is a wall, and a
		// CAPTCHA in a form is not.
		page.PageText = ""
	case strings.HasPrefix(page.PageText, "uid="):
		page.PageText = asOutline(page.PageText)
	}
	page.Ongoing = true
	return page
}

// learnStored has the run learn from the lines of a storage tool, such as "app.state=…". Nothing in such a
// line says where it is from, so it is put as a saved state would have it.
func (p *proxy) learnStored(result string) {
	var items []*value
	for line := range strings.SplitSeq(result, "\n") {
		if name, stored, ok := strings.Cut(line, "="); ok && !strings.HasPrefix(name, "- Page ") {
			items = append(items, objectOf(object{"name": stringOf(name), "value": stringOf(stored)}))
		}
	}
	p.Run.Enrol(objectOf(object{"localStorage": arrayOf(items...)}).String())
}

// learn has the run learn the credentials that a message shows, and returns the notes for the model.
func (p *proxy) learn(msg *value) (notes []string) {
	for key, text := range msg.strings() {
		if key != "blob" && (key != "data" || !isBase64(text.text())) {
			notes = append(notes, p.Run.Enrol(text.text()))
		}
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// isBase64 reports whether text is long, and starts as base64 does.
func isBase64(text string) bool {
	const sample = 256
	if len(text) < sample {
		return false
	}
	_, err := base64.StdEncoding.DecodeString(text[:sample])
	return err == nil
}

// mask takes the secrets out of a message from the server. It leaves alone what the protocol itself
// reads, where a short secret could match by chance.
func (p *proxy) mask(msg *value) {
	for key, member := range msg.members() {
		if key != "jsonrpc" && key != "id" && key != "method" {
			p.maskValue(member)
		}
	}
}

func (p *proxy) maskValue(v *value) {
	kind := v.get("type").text()
	isPicture := isImage(v)
	if isPicture && p.DropImages {
		dropImage(v)
		return
	}
	if v.isString() {
		v.token = p.Run.Mask(v.text())
	}
	for _, item := range v.list() {
		p.maskValue(item)
	}
	for key, member := range v.members() {
		switch {
		case isProtocolWord(key, member), key == "blob" && isPicture, key == "data" && (isPicture || kind == "audio"):
		case key == "blob":
			p.maskBlob(member)
		case key == "structuredContent", key == "data":
			// The server chooses the keys and the numbers here too.
			masked, _ := p.Run.Scrubber().JSON(member.appendTo(nil)) // it is valid
			tree, _ := parse(masked)
			*member = *tree
		default:
			p.maskValue(member)
		}
	}
}

// isProtocolWord reports whether a member is one that the client must get back as it is.
func isProtocolWord(key string, member *value) bool {
	switch key {
	case "progressToken", "nextCursor", "requestId", "protocolVersion", "taskId":
		return !member.isObject()
	case "type":
		return slices.Contains([]string{"text", "image", "audio", "resource", "resource_link", "object", "string"}, member.text())
	}
	return false
}

// maskBlob masks the bytes of a resource, and keeps its base64 valid.
func (p *proxy) maskBlob(blob *value) {
	data, err := base64.StdEncoding.DecodeString(blob.text())
	if err != nil || !blob.isString() {
		p.maskValue(blob)
		return
	}
	blob.token = base64.StdEncoding.EncodeToString(p.Run.Scrubber().Bytes(data))
}

// dropImage turns a piece of content or a resource into a text that says so.
func dropImage(v *value) {
	if v.get("blob") == nil {
		*v = *textContent(droppedNote)
		return
	}
	*v = *valueOf(map[string]string{"uri": "about:blank", "mimeType": "text/plain", "text": droppedNote})
}

// textOf returns the text of the reply to a tool call.
func textOf(reply *value) string {
	return cmp.Or(contentText(reply.get("result")), reply.get("error", "message").text())
}

func contentText(result *value) string {
	var texts []string
	for _, content := range result.get("content").list() {
		if text := content.get("text"); text != nil {
			texts = append(texts, text.text())
		}
	}
	return strings.Join(texts, "\n")
}

// errorIn returns the error that the reply to a tool call reports, if any.
func errorIn(reply *value) error {
	if reply.get("error") == nil && !reply.get("result", "isError").isTrue() {
		return nil
	}
	return errors.New(firstLine(textOf(reply)))
}

func textContent(text string) *value {
	return valueOf(map[string]string{"type": "text", "text": text})
}

// toolResult returns the reply to a tool call that the proxy answers itself.
func toolResult(text string, isError bool) *value {
	return objectOf(object{"result": objectOf(object{"content": arrayOf(textContent(text)), "isError": valueOf(isError)})})
}
