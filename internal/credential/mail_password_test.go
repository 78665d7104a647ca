package credential_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/latchkey/latchkey/internal/credential"
)

func TestATemporaryPasswordIsFoundAsItMustBeTyped(t *testing.T) {
	for _, mail := range []string{
		"Your temporary password is %s",
		"Your username is wren and temporary password is %s.",
		"Your temporary password is: %s. Change it when you sign in.",
		"Your password has been reset to %s, and expires tomorrow.",
		"Your new password for Shop is \"%s\".",
		"Sign in with the temporary password %s and choose your own.",
		"Username: wren\nPassword: %s\nSign in: https://shop.example/login",
		"Here is your temporary password:\n\n    %s\n\nIt expires in 24 hours.",
		"Your temporary password\n\nHello,\n\nTemporary password\n%s\n",
		"Use the temporary password below to sign in.\n\n%s\n",
		"**Temporary password:** **%s**",
		"Password (case-sensitive):\t%s\r\n",
		"| Password | %s |",
		"Use %s as your temporary password.",
		"We have set your password to %s for now.",
		"Your password is “%s”.",
		"Your temporary password is (%s).",
		"Your temporary password is\n%s. Please change it.",
		"Your temporary password for https://shop.example is %s",
		"Your temporary password, %s, expires in a week.",
		"The temporary password for Wren_QA7 is %s",
		"Password\t%s\nLogin-URL\tshop.example",
		"Temp pwd:%s",
		"Password\n--------\n%s",
		"User name\tPassword\nwren2031\t%s",
		"| User | Password |\n|---|---|\n| wren2031 | %s |",
		"Ihr vorläufiges Passwort lautet: %s",
		"Votre mot de passe temporaire est : %s",
		"Tu contraseña temporal es %s.",
		"Ваш временный пароль: %s",
		"仮パスワードは%sです。",
		"您的临时密码为：%s，请尽快修改。",
	} {
		for _, password := range []string{"Xk4mP9vQ2r", "t7#Lq!x2&Wd$", "Welcome2031!", "plum-otter-42", "qHxTbWnRkz", "%aB3:d.9=Zp?", "48120735", "k8@wz.Qp", "maple-river-stone"} {
			assert.Equal(t, []string{password}, credential.TemporaryPasswords(fmt.Sprintf(mail, password), "", ""), mail)
		}
	}
	assert.Equal(t, []string{"changeme"}, credential.TemporaryPasswords("Temporary password: changeme\n", "", ""))
	assert.Equal(t, []string{"Xk4mP9vQ2r."}, credential.TemporaryPasswords("Password: Xk4mP9vQ2r.\n", "", ""))
	assert.Equal(t, []string{"Xk4mP9vQ"}, credential.TemporaryPasswords("Your temporary password is Xk4mP9vQ", "", "Xk4mP9vQ"))
}

func TestARandomWordIsTakenForTheTemporaryPasswordThatAMailSpeaksOf(t *testing.T) {
	const mail = "We have made a temporary password for wren2031.\nIt works for 24 hours:\n\nt7#Lq2xWd (copy it)\n"
	assert.Equal(t, []string{"t7#Lq2xWd"}, credential.TemporaryPasswords(mail, "", ""))
}

func TestTheHTMLTellsWhetherAFullStopIsPartOfThePassword(t *testing.T) {
	for markup, want := range map[string]string{"<b>Xk4&amp;P9vQ.</b>": "Xk4&P9vQ.", "<b>Xk4&amp;P9vQ</b>.": "Xk4&P9vQ"} {
		assert.Equal(t, []string{want}, credential.TemporaryPasswords("Your password is Xk4&P9vQ.", "Your password is "+markup, ""))
	}
}

func TestAMailThatOnlySpeaksOfAPasswordHasNone(t *testing.T) {
	for mail, code := range map[string]string{
		"Reset your password: https://shop.example/reset/Zk3v9Q2m7xWp":               "",
		"To reset your password, go to shop.example/reset":                           "",
		"We got a request to reset the password for: qa7@shop.example":               "",
		"Your password was changed at: 2031-05-01T10:00:00Z":                         "",
		"Your password is expiring. Your new password is required.":                  "",
		"To reset your password, go to https://shop.example/reset?code=Zk3v9Q2m7xWp": "",
		"https://shop.example/new_password?token=Zk3v9Q2m7xWp":                       "",
		"Réinitialisation du mot de passe\nVotre nom d'utilisateur est wren2031.":    "",
		"Your temporary password has expired.\nReference: Zk3v9Q2m7x":                "",
		"Je wachtwoord is gewijzigd":                                                 "",
		"重置密码需要下面的内容。\n\n4KQ7PZ":                                                     "4KQ7PZ",
		"Password: ********":                                                   "",
		"Password: the one that you chose":                                     "",
		"Reset your password\n\nwren2031, here is the link.":                   "",
		"Your password was changed.\nReference: 48120735":                      "",
		"Password reset for user: wren2031":                                    "",
		"Your password is 12-character or longer":                              "",
		"Passwordless sign-in is available-2031":                               "",
		"Your one-time password is 481207":                                     "481207",
		"Your one-time password is KXQ7M2PD":                                   "KXQ7M2PD",
		"Your password reset code is: KXQ7-M2PD":                               "KXQ7-M2PD",
		"Enter this to reset your password:\n\nKXQ7M2PD\n":                     "KXQ7M2PD",
		"Your one-time password is 481-207":                                    "481207",
		"If you did not ask for a new password, write to support@shop.example": "",
	} {
		assert.Empty(t, credential.TemporaryPasswords(mail, "", code), mail)
	}
}
