package secretsmanager_test

import (
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers/internal/conformance"
	"updraft/providers/internal/conformance/kmskey"
	"updraft/providers/secretsmanager"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: secretsmanager.Types(), Fixtures: kmskey.Fixtures()}.Run(t)
}

func TestAPasswordIsGeneratedOnlyWhenItsRecipeChanges(t *testing.T) {
	account := conformance.Moto(t)
	d := account.Drive(t, secretsmanager.Types(), "AWS::SecretsManager::Secret")
	const recipe = `{"GenerateSecretString": {"SecretStringTemplate": "{\"user\": \"app\"}", "GenerateStringKey": "password", "ExcludePunctuation": true`
	record := d.Create(conformance.Properties(t, recipe+`}}`))
	value := func() string {
		out, err := sdk.NewFromConfig(account.Config).GetSecretValue(t.Context(), &sdk.GetSecretValueInput{SecretId: &record.PhysicalID})
		require.NoError(t, err)
		return *out.SecretString
	}
	first := value()
	assert.Regexp(t, `^\{"password":"\w{32}","user":"app"\}$`, first)

	record.Dirty = true
	d.Update(record, conformance.Properties(t, recipe+`}, "Description": "new"}`))
	assert.Equal(t, first, value())

	d.Update(record, conformance.Properties(t, recipe+`, "PasswordLength": 12}}`))
	assert.Regexp(t, `^\{"password":"\w{12}","user":"app"\}$`, value())
}
