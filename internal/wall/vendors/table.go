package vendors

// Sentences that several vendors' advice shares.
const (
	stagingOnly   = " Test keys belong in staging only, never in production."
	runnerAddress = " Use the address that the runner's traffic leaves from, not the office's."
)

const (
	hcaptchaSecret       = "0x0000000000000000000000000000000000000000"
	turnstilePassSecret  = "1x0000000000000000000000000000000AA"
	turnstileFailsSecret = "2x0000000000000000000000000000000AA"
)

// table lists the vendors. Of the URL rules that match an address the first wins, so a narrow rule
// stands before a wide one. The sentences of a vendor's wall are in package words, by language.
func table() []*Vendor {
	return []*Vendor{
		{
			ID: "recaptcha", Name: "Google reCAPTCHA", Widget: true,
			Advice: "For reCAPTCHA v2, use Google's test site key 6LeIxAcTAAAAAJcZVRqyHh71UMIEGNQ_MXjiZKhI " +
				"with the secret 6LeIxAcTAAAAAGG-vFI1TnRWxMZNFuojJ4WifJWe. That key is for v2 only: for v3, create a " +
				"separate key for testing; for Enterprise, create a key with a fixed testingScore, or with " +
				"testingChallenge set to NOCAPTCHA." + stagingOnly,
			Docs: "https://developers.google.com/recaptcha/docs/faq",
			TestKeys: []TestKey{
				{"6LeIxAcTAAAAAJcZVRqyHh71UMIEGNQ_MXjiZKhI", "6LeIxAcTAAAAAGG-vFI1TnRWxMZNFuojJ4WifJWe", "always passes (v2 only)"},
			},
			Names: "(google |google's |g |)(recaptcha*|re captcha*) (v2|v3|enterprise|), google('s|) (image |)captcha, рекапч*",
			URLs: []URL{
				{Path: "/recaptcha/api2/payload", Role: Served},
				{Path: "/recaptcha/enterprise/payload", Role: Served},
				{Path: "/recaptcha/api2/bframe", Role: Frame},
				{Path: "/recaptcha/enterprise/bframe", Role: Frame},
				{Path: "/recaptcha/api2/userverify", Role: Solved},
				{Path: "/recaptcha/enterprise/userverify", Role: Solved},
				{Path: "/recaptcha/api2/anchor", Param: "size=normal", Role: Idle},
				{Path: "/recaptcha/enterprise/anchor", Param: "size=normal", Role: Idle},
				{Host: "google.com", Path: "/sorry/", Role: Served},
				{Path: "/recaptcha/api", Role: Passive},
				{Path: "/recaptcha/enterprise", Role: Passive},
			},
			Elements: []Element{
				{Name: "rc-imageselect", Role: Served},
				{Name: "g-recaptcha", Role: Idle},
				{Name: "grecaptcha-badge", Role: Passive},
			},
		},
		{
			ID: "hcaptcha", Name: "hCaptcha", Widget: true,
			Advice: "Use hCaptcha's test site key 10000000-ffff-ffff-ffff-000000000001 with the secret " +
				hcaptchaSecret + "." + stagingOnly,
			Docs: "https://docs.hcaptcha.com/",
			TestKeys: []TestKey{
				{"10000000-ffff-ffff-ffff-000000000001", hcaptchaSecret, "always passes"},
				{"20000000-ffff-ffff-ffff-000000000002", hcaptchaSecret, "Enterprise: safe user"},
				{"30000000-ffff-ffff-ffff-000000000003", hcaptchaSecret, "Enterprise: bot detected"},
			},
			Names: "hcaptcha*, h captcha*",
			URLs: []URL{
				{Host: "imgs.hcaptcha.com", Role: Served},
				{Host: "imgs2.hcaptcha.com", Role: Served},
				{Host: "imgs3.hcaptcha.com", Role: Served},
				{Host: "hcaptcha.com", Path: "/checkcaptcha/", Role: Solved},
				{Path: "hcaptcha.html#frame=challenge", Role: Frame},
				{Host: "hcaptcha.com", Role: Passive},
			},
			Elements: []Element{{Name: "h-captcha", Role: Idle}},
		},
		{
			ID: "turnstile", Name: "Cloudflare Turnstile", Widget: true,
			Advice: "Use Turnstile's test site key 1x00000000000000000000AA with the secret " + turnstilePassSecret +
				"; a production secret rejects the test key's token." + stagingOnly,
			Docs: "https://developers.cloudflare.com/turnstile/troubleshooting/testing/",
			TestKeys: []TestKey{
				{"1x00000000000000000000AA", turnstilePassSecret, "always passes, visible"},
				{"1x00000000000000000000BB", turnstilePassSecret, "always passes, invisible"},
				{"2x00000000000000000000AB", turnstileFailsSecret, "always fails, visible"},
				{"2x00000000000000000000BB", turnstileFailsSecret, "always fails, invisible"},
				{"3x00000000000000000000FF", turnstilePassSecret, "forces an interactive challenge"},
			},
			Names: "(cloudflare|cloudflare's|cf) turnstile*, turnstile (de|von|di|da|do|van|by|from|) cloudflare, " +
				"widget containing a cloudflare security challenge, cloudflare (widget|checkbox)",
			Homonyms: "turnstile",
			URLs:     []URL{{Host: "challenges.cloudflare.com", Role: Passive}},
			Elements: []Element{{Name: "cf-turnstile", Role: Idle}, {Name: "cf-turnstile-response", Role: Passive}},
		},
		{
			ID: "cloudflare", Name: "Cloudflare bot protection",
			Advice: "Add a WAF custom rule with the Skip action for the runner's IP address. It skips Super Bot Fight " +
				"Mode, but the free Bot Fight Mode cannot be skipped by a WAF rule: turn that off in staging, or " +
				"allow the runner with an IP Access rule." + runnerAddress,
			Docs: "https://developers.cloudflare.com/waf/custom-rules/skip/",
			Names: "(super |)bot fight mode, (cloudflare |)managed challenge, (i'm |)under attack mode, cf mitigated, " +
				"attention required cloudflare, cloudflare (error |)1010, stuck (on|at) (the|a|) cloudflare",
			Brands:  "cloudflare*, cf",
			OnForms: "turnstile",
			Headers: []Header{{Name: "cf-mitigated", Value: "challenge"}},
			URLs: []URL{
				{Path: "/orchestrate/chl_page/", Role: Served},
				{Path: "/orchestrate/managed/", Role: Served},
				{Path: "/orchestrate/jsch/", Role: Served},
				{Path: "/orchestrate/captcha/", Role: Served},
				{Path: "/cdn-cgi/l/chk_", Role: Served},
				{Param: "__cf_chl_", Role: Served},
			},
			Elements: []Element{
				{Name: "jschl_vc", Role: Served},
				{Name: "cf-browser-verification", Role: Served},
				{Name: "cf-challenge-running", Role: Served},
				{Name: "cf-captcha-container", Role: Served},
			},
			Scripts: []Script{"_cf_chl_opt={"},
		},
		{
			ID: "perimeterx", Name: "HUMAN (PerimeterX)",
			Advice: "List the runner's IP address in the enforcer's px_filter_by_ip option, or run the staging " +
				"enforcer in monitor mode (px_module_mode)." + runnerAddress,
			Docs:   "https://docs.perimeterx.com/pxconsole/docs/bot-defender-settings",
			Names:  "perimeterx*, perimeter x, px captcha, human (security|bot defender)",
			Brands: "px",
			URLs: []URL{
				{Host: "captcha.px-cdn.net", Role: Served},
				{Host: "captcha.px-cloud.net", Role: Served},
				{Host: "captcha.perimeterx.net", Role: Served},
				{Path: "/captcha/captcha.js", Param: "a=", Role: Served},
				{Path: "/blocked", Param: "uuid=", Role: Served},
			},
			Elements: []Element{{Name: "px-captcha", Role: Served}, {Name: "px-captcha-modal", Role: Served}},
			Scripts:  []Script{`"blockScript":`, "varpxCaptchaSrc="},
		},
		{
			ID: "arkose", Name: "Arkose Labs (FunCaptcha)", Widget: true,
			Advice: "Ask Arkose Labs to allowlist the runner's traffic, and use your account's development key in " +
				"staging." + runnerAddress + stagingOnly,
			Docs:  "https://developer.arkoselabs.com/",
			Names: "arkose* (labs|), funcaptcha*, fun captcha, matchkey",
			URLs: []URL{
				{Path: "/fc/gfct/", Role: Served},
				{Path: "/rtig/image", Role: Served},
				{Path: "/fc/gc/", Role: Frame},
				{Path: "/fc/assets/ec-game-core/", Role: Frame},
				{Host: "arkoselabs.com", Path: "game-core", Role: Frame},
				{Host: "arkoselabs.com", Path: "/fc/ca/", Role: Solved},
				{Host: "arkoselabs.com", Role: Passive},
				{Host: "funcaptcha.com", Role: Passive},
			},
			Elements: []Element{{Name: "FunCaptcha", Role: Idle}, {Name: "arkose-iframe", Role: Idle}, {Name: "arkoseFrame", Role: Idle}},
		},
		{
			ID: "datadome", Name: "DataDome",
			Advice:  "Add a custom rule with the Allow response for the runner's IP address." + runnerAddress,
			Docs:    "https://docs.datadome.co/docs/configure-custom-rules",
			Names:   "datadome*, data dome",
			Headers: []Header{{Name: "x-dd-b", Statuses: []int{401, 403}}},
			URLs:    []URL{{Host: "captcha-delivery.com", Role: Served}},
			Scripts: []Script{"vardd={'", `vardd={"`, `"url":"https://geo.captcha-delivery.com/`},
		},
		{
			ID: "akamai", Name: "Akamai Bot Manager",
			Advice: "Put the runner's IP address in a custom bot category, and set that category's action to allow." +
				runnerAddress,
			Docs:   "https://techdocs.akamai.com/terraform/docs/bmgr-rc-custom-bot-category",
			Names:  "akamai('s|) bot manager",
			Brands: "akamai*",
			URLs: []URL{
				{Path: "/_sec/cp_challenge/sec-cpt-int", Role: Served},
				{Path: "/_sec/cp_challenge/sec-", Role: Lone}, // healthy pages load these ahead of need
				{Path: "/_sec/cp_challenge/", Role: Served},
				{Path: "/_sec/verify", Role: Served},
				{Param: "bm-verify=", Role: Served},
			},
			Elements: []Element{{Name: "sec-if-cpt-container", Role: Served}, {Name: "sec-cpt-if", Role: Served}},
			Scripts:  []Script{`"bm-verify":`, `"sec-cp-challenge":`},
		},
		{
			ID: "imperva", Name: "Imperva (Incapsula)",
			Advice: "Add an exception for the runner's IP address to the site's Bot Access Control rule, or list it " +
				"in an allowlist policy." + runnerAddress,
			Docs:   "https://www.pulumi.com/registry/packages/incapsula/api-docs/securityruleexception",
			Names:  "distil networks, incapsula incident",
			Brands: "imperva*, incapsula, distil",
			URLs: []URL{
				{Path: "/_Incapsula_Resource", Param: "SWUDNSAI", Role: Served},
				{Path: "/_Incapsula_Resource", Param: "CWUDNSAI", Role: Served},
				{Path: "/_Incapsula_Resource", Role: Lone},
				{Host: "content.incapsula.com", Path: "/jsTest.html", Role: Lone},
				{Path: "/distil_r_captcha", Role: Served},
				{Path: "/distil_r_blocked", Role: Served},
			},
			Elements: []Element{
				{Name: "distilCaptchaForm", Role: Served},
				{Name: "distilUnblockForm", Role: Served},
				{Name: "distil_ident_block", Role: Served},
			},
			Scripts: []Script{"distil_r_captcha", "protectionSubmitCaptcha("},
		},
		{
			ID: "awswaf", Name: "AWS WAF",
			Advice: "Add an Allow rule for an IP set that holds the runner's address, ahead of the CAPTCHA or " +
				"Challenge rule, or override that rule's action to Count in staging." + runnerAddress,
			Docs:   "https://docs.aws.amazon.com/waf/latest/developerguide/waf-captcha-and-challenge-actions.html",
			Names:  "x amzn waf action, aws captcha",
			Brands: "(aws|amazon|amazon's) waf, awswaf",
			Headers: []Header{
				{Name: "x-amzn-waf-action", Value: "captcha"},
				{Name: "x-amzn-waf-action", Value: "challenge"},
			},
			URLs: []URL{
				{Host: "captcha.awswaf.com", Path: "/problem", Role: Served},
				{Host: "captcha.awswaf.com", Path: "/captcha.js", Role: Idle},
			},
			Elements: []Element{{Name: "awswaf-captcha", Role: Idle}},
			Scripts:  []Script{"gokuProps={"},
		},
		{
			ID: "kasada", Name: "Kasada",
			Advice:  "Ask Kasada's support for an allowlist entry for the runner." + runnerAddress,
			Docs:    "https://www.kasada.io/",
			Names:   "kasada*",
			Headers: []Header{{Name: "x-kpsdk-ct", Statuses: []int{429}}},
			URLs: []URL{
				{Path: "-862e0f06eea3/fp", Role: Passive}, // answers 429 on healthy pages too
				{Path: "/ips.js", Param: "x-kpsdk-", Role: Gate},
				{Path: "/ips.js", Param: "KP_UIDz", Role: Gate},
				{Path: "-862e0f06eea3/ips.js", Role: Gate},
				{Path: "-862e0f06eea3/p.js", Role: Lone},
			},
		},
		{
			ID: "geetest", Name: "GeeTest", Widget: true,
			Advice: "In staging, leave the widget out for test accounts and skip the server's second check for them.",
			Docs:   "https://docs.geetest.com/",
			Names:  "geetest*, gee test, 极验, 極驗",
			URLs:   []URL{{Host: "geetest.com", Role: Passive}},
			Elements: []Element{
				{Name: "geetest_panel", Role: Served},
				{Name: "geetest_box_wrap", Role: Served},
				{Name: "geetest_holder", Role: Idle},
				{Name: "geetest_captcha", Role: Idle},
			},
		},
		{
			ID: "friendlycaptcha", Name: "Friendly Captcha", Widget: true,
			Advice: "In staging, stub the siteverify call so that it succeeds, or skip it for the runner's IP " +
				"address or for requests that carry a shared secret." + runnerAddress,
			Docs:  "https://github.com/FriendlyCaptcha/friendly-docs/blob/main/docs/guides/automated-testing.md",
			Names: "friendly captcha*, friendlycaptcha*, frc captcha",
			URLs:  []URL{{Host: "friendlycaptcha.com", Role: Passive}, {Host: "frcapi.com", Role: Passive}},
			Elements: []Element{
				{Name: "frc-captcha-solution", States: []string{".HEADLESS_ERROR", ".ERROR", ".EXPIRED"}, Role: Served},
				{Name: "frc-captcha-response", States: []string{".ERROR", ".EXPIRED"}, Role: Served},
				{Name: "frc-captcha", Role: Idle},
			},
		},
		{
			ID: "altcha", Name: "ALTCHA", Widget: true,
			Advice: "In staging only, set the widget's test option, which mocks success, and have the server skip " +
				"its own check.",
			Docs:  "https://github.com/altcha-org/altcha",
			Names: "altcha*",
			Elements: []Element{
				{Name: "altcha-widget", States: []string{"error", "expired", "code"}, Role: Served},
				{Name: "altcha", States: []string{"error", "expired", "code"}, Role: Served},
				{Name: "altcha-widget", States: []string{"verified"}, Role: Solved},
				{Name: "altcha", States: []string{"verified"}, Role: Solved},
				{Name: "altcha-widget", Role: Idle},
			},
		},
		{
			ID: "anubis", Name: "Anubis",
			Advice: "Add a policy rule with action: ALLOW that lists the runner in remote_addresses, ahead of the " +
				"rules that challenge." + runnerAddress,
			Docs:     "https://github.com/TecharoHQ/anubis/blob/main/docs/docs/admin/policies.mdx",
			Homonyms: "anubis",
			URLs: []URL{
				{Path: "/.within.website/x/cmd/anubis/api/pass-challenge", Role: Solved},
				{Path: "/.within.website/x/cmd/anubis/", Role: Served},
			},
			Elements: []Element{{Name: "anubis_challenge", Role: Served}},
		},
		{
			ID: "vercel", Name: "Vercel Security Checkpoint",
			Advice: "Send the header x-vercel-protection-bypass with the project's VERCEL_AUTOMATION_BYPASS_SECRET, " +
				"or add a firewall rule with the Bypass action for the runner's IP address, and turn Attack " +
				"Challenge Mode off for the project under test." + runnerAddress,
			Docs:   "https://vercel.com/docs/deployment-protection/methods-to-bypass-deployment-protection/protection-bypass-automation",
			Names:  "vercel('s|) (security |)checkpoint, attack challenge mode, x vercel mitigated challenge",
			Brands: "vercel*",
			Headers: []Header{
				{Name: "x-vercel-mitigated", Value: "challenge"},
				{Name: "x-vercel-challenge-token", Statuses: []int{403, 429}},
			},
			URLs: []URL{{Path: "/.well-known/vercel/security/", Role: Served}},
		},
		{
			ID: "ddosguard", Name: "DDoS-Guard",
			Advice: "Add the runner's IP address to the domain's allowlist in the DDoS-Guard dashboard." + runnerAddress,
			Docs:   "https://ddos-guard.net/",
			Names:  "ddos guard, ddosguard",
			URLs: []URL{
				{Path: "/.well-known/ddos-guard/js-challenge/", Role: Served},
				{Path: "/.well-known/ddos-guard/ddg-captcha-page/", Role: Served},
			},
			Elements: []Element{{Name: "ddg-captcha", Role: Served}, {Name: "ddg-l10n-title", Role: Served}},
		},
		{
			ID: "yandex", Name: "Yandex SmartCaptcha", Widget: true,
			Advice: "In staging, leave the widget out and skip the server's validation for test accounts. Do not set " +
				"test: true, which forces a challenge.",
			Docs:    "https://yandex.cloud/en/docs/smartcaptcha/concepts/widget-methods",
			Names:   "(yandex |)(smartcaptcha*|smart captcha), смарткапч*",
			Brands:  "yandex*, яндекс*",
			Headers: []Header{{Name: "x-yandex-captcha", Value: "captcha"}},
			URLs: []URL{
				{Path: "/showcaptcha", Role: Served},
				{Path: "/checkcaptcha", Param: "key=", Role: Frame},
				{Host: "smartcaptcha.yandexcloud.net", Path: "/advanced", Role: Frame},
				{Host: "smartcaptcha.cloud.yandex.ru", Path: "/advanced", Role: Frame},
				{Host: "smartcaptcha.yandexcloud.net", Path: "/checkbox", Role: Idle},
				{Host: "smartcaptcha.cloud.yandex.ru", Path: "/checkbox", Role: Idle},
				{Host: "smartcaptcha.yandexcloud.net", Role: Passive},
				{Host: "smartcaptcha.cloud.yandex.ru", Role: Passive},
			},
			Elements: []Element{
				{Name: "CheckboxCaptcha", Role: Idle},
				{Name: "AdvancedCaptcha", Role: Served},
				{Name: "smart-captcha", Role: Idle},
			},
		},
		{
			ID: "fastly", Name: "Fastly Bot Management",
			Advice: "Add a condition that excludes the runner's IP address to the rule that sends client challenges." +
				runnerAddress,
			Docs:   "https://docs.fastly.com/en/ngwaf/using-client-challenges",
			Names:  "fastly('s|) (bot management|client challenge*)",
			Brands: "fastly",
			URLs: []URL{
				{Path: "/fst-post-back", Role: Solved},
				{Path: "/_fs-ch-", Param: "reload=", Role: Served},
				{Path: "/_fs-ch-", Role: Gate}, // healthy pages may embed a challenge's script
			},
			Scripts: []Script{"loadScript('/_fs-ch-"},
		},
		{
			ID: "sucuri", Name: "Sucuri Website Firewall",
			Advice:  "Add the runner's IP address under Allow IP Addresses in the firewall's dashboard." + runnerAddress,
			Docs:    "https://docs.sucuri.net/website-firewall/whitelist-and-blacklist/whitelist-an-ip-address/",
			Brands:  "sucuri* (website firewall|firewall|cloudproxy|)",
			Scripts: []Script{"sucuri_cloudproxy_js="},
		},
		{
			ID: "radware", Name: "Radware Bot Manager",
			Advice: "Run the staging connector in Monitor mode, not Active, or have Radware allowlist the runner's IP " +
				"address." + runnerAddress,
			Docs:   "https://github.com/ShieldSquare",
			Names:  "radware('s|) bot manager, shieldsquare",
			Brands: "radware",
			URLs: []URL{
				{Host: "validate.perfdrive.com", Role: Served},
				{Host: "captcha.perfdrive.com", Role: Gate}, // healthy pages may load its assets
			},
		},
		{
			ID: "f5", Name: "F5 Bot Defense",
			Advice: "Add the runner's IP address to the whitelist of the BIG-IP bot defense profile." + runnerAddress,
			Docs:   "https://techdocs.f5.com/en-us/bigip-17-5-0/big-ip-asm-implementations/configuring-bot-defense.html",
			Names:  "(f5|f5's|big ip) (bot defense|challenge*|captcha*), shape security", // F5 alone is a key
			Brands: "(f5|) big ip, f5 (asm|waf)",
			URLs:   []URL{{Path: "/TSPD/", Role: Lone}},
		},
		{
			ID: "tencent", Name: "Tencent Captcha", Widget: true,
			Advice: "Add the runner's IP address to the IP allowlist of the CAPTCHA's app ID." + runnerAddress,
			Docs:   "https://www.tencentcloud.com/document/api/1159/83679",
			Names:  "tencent('s|) (cloud|) (slider|) captcha*, tcaptcha*, 腾讯(云|)(滑块|)验证码, 防水墙",
			URLs: []URL{
				{Path: "/cap_union_new_getcapbysig", Role: Served},
				{Path: "/cap_union_new_show", Role: Frame},
				{Path: "/cap_union_new_verify", Role: Solved},
				{Host: "captcha.qq.com", Role: Passive},
				{Host: "captcha.qcloud.com", Role: Passive},
				{Host: "captcha.gtimg.com", Role: Passive},
			},
			Elements: []Element{
				{Name: "tcaptcha_iframe", Role: Frame},
				{Name: "tcaptcha_iframe_dy", Role: Frame},
				{Name: "TencentCaptcha", Role: Idle},
			},
		},
		{
			ID: "alibaba", Name: "Alibaba Cloud bot protection", Widget: true,
			Advice: "Add a WAF whitelist rule for the runner's IP address. For the CAPTCHA widget, leave it out in " +
				"staging and skip the server's check." + runnerAddress,
			Docs: "https://www.alibabacloud.com/help/en/dcdn/user-guide/overview-5",
			// Alibaba alone is a shop.
			Names:  "(alibaba|alibaba's|aliyun) (cloud|) (slider|) (captcha*|bot protection), 阿里云(滑块|)验证码",
			Brands: "(alibaba cloud|aliyun) waf",
			URLs: []URL{
				{Path: "/_____tmd_____/punish", Role: Served},
				{Path: "/AliyunCaptcha.js", Role: Passive},
			},
			Elements: []Element{
				{Name: "baxia-punish", Role: Served},
				{Name: "baxia-dialog-content", Role: Served},
				{Name: "aliyunCaptcha-window-popup", Role: Served},
				{Name: "aliyun_waf_aa", Role: Lone},
				{Name: "nc_1_wrapper", Role: Idle},
				{Name: "nc-container", Role: Idle},
			},
			Scripts: []Script{"/_____tmd_____/punish?", "vararg1='"},
		},
		{
			ID: Generic, Name: "CAPTCHA", Widget: true,
			Advice: "Turn the check off in staging, or skip it for test accounts or for the runner's IP address. If " +
				"its vendor publishes test keys, use those." + runnerAddress + stagingOnly,
			URLs: []URL{
				{Path: "/errors/validateCaptcha", Role: Served}, // Amazon
				{Path: "/.well-known/sgcaptcha/", Role: Served}, // SiteGround
				{Host: "servicepipe.ru", Role: Lone},
				{Path: "/__qrator/", Role: Lone},
				{Path: "/aes.js", Role: Lone}, // of a cookie challenge
				{Path: "/aes.min.js", Role: Lone},
			},
			Scripts: []Script{"toHex(slowAES.decrypt("}, // the cookie challenge of nginx's testcookie module
		},
	}
}
