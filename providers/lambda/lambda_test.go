package lambda_test

import (
	"slices"
	"testing"

	"updraft/providers/iam"
	"updraft/providers/internal/conformance"
	"updraft/providers/internal/conformance/kmskey"
	"updraft/providers/kinesis"
	"updraft/providers/lambda"
	"updraft/providers/sqs"
)

func TestConformance(t *testing.T) {
	fixtures := kmskey.Fixtures()
	fixtures["function-code"], fixtures["unpublished-function"], fixtures["versioned-function"] = functionCode, published(0), published(2)
	conformance.Suite{
		Types: lambda.Types(), Using: slices.Concat(iam.Types(), kinesis.Types(), sqs.Types()), Fixtures: fixtures, Mend: overwriteInvokeConfig,
	}.Run(t)
}
