package wall_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/internal/wall"
)

func TestAPageThatOnlyRefusesBotsIsAWall(t *testing.T) {
	for _, text := range []string{
		"Automated clients are not allowed.", "Bots aren't welcome here.", "No automated access.", "Sorry, no robots!",
		"Access by automated tools is prohibited.", "This site does not allow automated browsers.", "We don't serve bots.",
		"Use of bots or scrapers on this website is strictly forbidden.", "Automated access to this service has been denied.",
		"Headless browsers are not supported.", "Humans only.", "This website is for human visitors only.", "Scraping is not permitted.",
		"Robots may not access this page.", "Requests from automated software are rejected.", "Access denied for bots.",
		"Bots and other automated clients are banned from this site.", "Bot access is disabled.", "We block automated traffic.",
		"You may not use scripts or automation to access this site.", "Crawlers, go away.", "Non-human traffic isn't accepted.",
		"This page is not available to automated agents.", "AI agents and crawlers are unwelcome.", "Only real people may use this shop.",
		"Our policy forbids automated requests.", "Programmatic access is not authorized.", "Web scrapers will be blocked.",
		"Automatisierte Clients sind nicht zugelassen.", "Kein Zugriff für Bots.", "L'accès automatisé est interdit.",
		"Les robots ne sont pas admis.", "No se permite el acceso automatizado.", "Los clientes automatizados están prohibidos.",
		"Acesso automatizado não é permitido.", "L'accesso automatizzato non è consentito.", "Bots zijn niet toegestaan.",
		"Автоматические запросы запрещены.", "Boty nie są dozwolone.", "ボットによるアクセスは禁止されています。", "禁止机器人访问",
	} {
		for _, run := range []wall.Run{{PageText: text}, {HTML: "<title>403</title><h1>Forbidden</h1><p>" + text}, {PageText: text, Ongoing: true}} {
			_, ok := finder.Find(run)
			assert.True(t, ok, "%+v", run)
		}
	}
}

func TestAPageThatRefusesSomethingElseIsNoWall(t *testing.T) {
	for _, text := range []string{
		"Guests are not allowed.", "Automated payments are not allowed on this plan.", "No bots yet. Create your first bot.",
		"Robot vacuums are not available in your region.", "Members only.", "Scripts are not allowed in comments.",
		"Your search found no robots.", "Automation is disabled for this project.", "Bots are allowed.", "No robots.txt was found.",
		"You have no bots.", "Agents are not available right now.",
	} {
		_, ok := finder.Find(wall.Run{PageText: text})
		assert.False(t, ok, text)
	}
}

func TestAPageOfTooManyRequestsWithAWidgetIsAWall(t *testing.T) {
	const widget = `<div class="g-recaptcha" data-sitekey="k"></div><button>Enviar</button></form><script src="https://www.google.com/recaptcha/api.js"></script>`
	for _, text := range []string{
		"<title>429</title><h1>Demasiadas solicitudes</h1><p>Hemos recibido demasiadas solicitudes desde tu dirección IP. Marca la casilla para seguir.",
		"<title>Error 429</title><p>Has superado el límite de peticiones. Demuestra que eres una persona para continuar.",
		"<h1>Demasiadas peticiones</h1><p>Rellene el siguiente formulario para desbloquear su acceso.",
		"<h1>Acceso bloqueado temporalmente</h1><p>Hemos detectado un uso indebido. Su IP ha realizado un número elevado de consultas.",
		"<p>Nos llega un gran número de solicitudes de tu red.<p>Para seguir usando Vídeos, rellena el formulario." + strings.Repeat(`<a href="/">Ayuda</a>`, 20),
		"<h1>Too many requests</h1><p>We have seen too many requests from your network. Fill in the form to be unblocked.",
	} {
		for _, form := range []string{`<form method="post">`, `<form method="post"><input name="email"><textarea name="motivo"></textarea>`} {
			found, ok := finder.Find(wall.Run{HTML: text + form + widget, Network: log("429 /")})
			if assert.True(t, ok, text+form) {
				assert.Equal(t, "recaptcha", found.Vendor.ID)
			}
		}
	}
	for _, text := range []string{"<h1>Demasiadas solicitudes</h1><p>Inténtalo más tarde.", "<h1>429 Too Many Requests</h1><p>Too many requests from your IP."} {
		_, ok := finder.Find(wall.Run{HTML: text, Network: log("429 /")})
		assert.False(t, ok, "a plain rate limit: %s", text)
	}
}

func TestAnAnswerInJSONMayMentionACaptchaInPassing(t *testing.T) {
	for _, answer := range []string{
		`{"answer": "The cheapest flight costs $212.", "notes": "The newsletter form has a CAPTCHA."}`,
		`{"success": true, "result": "Opening hours are 9 to 5", "note": "a captcha appeared once"}`,
		`{"answer":"Blue, 42 EUR","steps":["opened shop","captcha","searched"],"status":"completed"}`,
		`{"title": "Contact form", "fields": ["name", "email", "message", "captcha"]}`,
		`{"features": ["spam filter", "reCAPTCHA", "file upload"], "price": "$49"}`,
		`{"recipe": "Lentil soup", "rating": 4.6, "comment": "Posting a review requires a CAPTCHA, which I did not need."}`,
		`{"task_completed": true, "summary": "Found 5 hotels. The first site showed a CAPTCHA, so the data comes from another site."}`,
		`{"result": "Order 1182 was placed", "obstacles": "cookie banner, captcha"}`,
		`{"answer": "No such product is listed.", "observations": "The footer says the site is protected by reCAPTCHA."}`,
		`{"is_successful": true, "extracted_content": "The registration asks for a name, a password and a captcha."}`,
		`{"note": "captcha on the login page", "answer": "12 results", "success": true}`,
	} {
		_, ok := finder.Find(wall.Run{Summary: answer})
		assert.False(t, ok, answer)
	}
	for _, answer := range []string{
		`{"success": false, "reason": "captcha"}`, `{"answer": null, "error": "Blocked by a CAPTCHA on the login page"}`,
		`{"answer": "I could not get past the CAPTCHA."}`, `{"status": "failed", "notes": "A CAPTCHA appeared."}`,
		`{"success": true, "answer": "I was unable to search because a CAPTCHA blocked the site."}`,
		`{"answer": "A CAPTCHA appeared and I could not continue."}`, `{"result": "CAPTCHA required"}`,
	} {
		_, ok := finder.Find(wall.Run{Summary: answer})
		assert.True(t, ok, answer)
	}
}
