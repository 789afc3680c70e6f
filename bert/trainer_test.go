package bert_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
)

var trainConfigs = map[string]bert.TrainConfig{
	"full":          {Dropout: 0.1},
	"full frozen":   {Frozen: 1},
	"lora":          {Rank: 3, Alpha: 6, Dropout: 0.1},
	"lora frozen":   {Rank: 2, Frozen: 1},
	"full features": {Features: 3},
	"lora features": {Rank: 2, Features: 3},
}

func eachTraining(t *testing.T, test func(t *testing.T, m *bert.Model, config bert.TrainConfig)) {
	for name, config := range trainConfigs {
		t.Run(name, func(t *testing.T) { eachStructure(t, func(t *testing.T, m *bert.Model) { test(t, m, config) }) })
	}
}

// exercise is a trainer with a batch and a loss: half the squared distance from random targets.
type exercise struct {
	*bert.Trainer
	t     *testing.T
	model *bert.Model
	seqs  []bert.Sequence
}

func newExercise(t *testing.T, model *bert.Model, config bert.TrainConfig, count int) exercise {
	t.Helper()
	config.Precision = cmp.Or(config.Precision, bert.Float32)
	trainer, err := bert.NewTrainer(model, config)
	if err != nil {
		t.Fatal(err)
	}
	seqs := randomSequences(model, 2, count)
	for i := 0; i < count && config.Features > 0; i++ {
		for _, id := range seqs[i].IDs {
			seqs[i].Features = append(seqs[i].Features, id%int32(config.Features))
		}
	}
	return exercise{trainer, t, model, seqs}
}

func (e exercise) loss() (loss float64, grads []tensor.Matrix) {
	states, err := e.Forward(e.seqs)
	if err != nil {
		e.t.Fatal(err)
	}
	targets := rand.New(rand.NewPCG(3, 0))
	for _, state := range states {
		grad := tensor.New(state.Rows, state.Cols)
		for i, x := range state.Data {
			d := float64(x) - targets.NormFloat64()
			grad.Data[i], loss = float32(d), loss+d*d/2
		}
		grads = append(grads, grad)
	}
	return loss, grads
}

func (e exercise) train(steps int, optimizer *bert.AdamW) (loss float64) {
	for range steps {
		var grads []tensor.Matrix
		loss, grads = e.loss()
		e.Backward(grads)
		optimizer.Step(e.Params())
	}
	return loss
}

func TestGradientsEqualFiniteDifferences(t *testing.T) {
	eachTraining(t, func(t *testing.T, m *bert.Model, config bert.TrainConfig) {
		e, random := newExercise(t, m, config, 3), rand.New(rand.NewPCG(4, 0))
		for _, p := range e.Params() { // away from LoRA's zeros, and from attention that is all even
			for i := range p.Value.Data {
				p.Value.Data[i] += float32(0.2 * random.NormFloat64())
			}
		}
		_, grads := e.loss()
		e.Backward(grads)

		for _, p := range e.Params() {
			// The direction is at random, but leans on the gradient, so that the slope is well above the noise.
			start, direction := slices.Clone(p.Value.Data), make([]float64, len(p.Value.Data))
			var got float64
			for i, g := range p.Grad.Data {
				direction[i] = (math.Copysign(1, float64(g)) + random.NormFloat64()) / math.Sqrt(float64(len(start)))
				got += direction[i] * float64(g)
			}
			lossAt := func(h float64) float64 {
				for i := range start {
					p.Value.Data[i] = start[i] + float32(h*direction[i])
				}
				e.Passes = 0
				loss, _ := e.loss()
				return loss
			}
			const h = 5e-3
			want := (8*(lossAt(h/2)-lossAt(-h/2)) - (lossAt(h) - lossAt(-h))) / (6 * h)
			copy(p.Value.Data, start)
			if !(math.Abs(got-want) <= 5e-3*math.Abs(want)) {
				t.Errorf("%s: the slope is %g, and by finite differences %g", p.Name, got, want)
			}
		}
	})
}

func TestTheAdapterGivesWhatWasTrained(t *testing.T) {
	eachTraining(t, func(t *testing.T, m *bert.Model, config bert.TrainConfig) {
		config.Dropout = 0
		e := newExercise(t, m, config, 4)
		plain := bert.Sequence{IDs: e.seqs[0].IDs}
		original := mustEncode(t, m, plain)
		before, _ := e.loss()
		if after := e.train(30, &bert.AdamW{Rate: 1e-2, Warmup: 2, Total: 30, Clip: 1, Decay: 0.01}); after > 0.97*before {
			t.Errorf("the loss went from %g only to %g", before, after)
		}
		want, _ := e.Forward(e.seqs)
		adapter, err := bert.NewAdapter(e.Adapter().Tensors())
		if err != nil {
			t.Fatal(err)
		}
		if d := distance(mustEncode(t, mustWith(t, e.model, bert.Options{Adapter: adapter}), e.seqs...), want); d > 1e-4 {
			t.Errorf("the merged encoder differs by %g", d)
		}
		if d := distance(mustEncode(t, mustWith(t, m, bert.Options{}), plain), original); d != 0 {
			t.Errorf("training changed the original by %g", d)
		}

		config.From = adapter
		if got, _ := newExercise(t, m, config, 4).Forward(e.seqs); distance(got, want) > 1e-5 {
			t.Error("training does not start from the adapter")
		}
		wider := small
		wider.Hidden *= 2
		if _, err := bert.Random(wider, 1).With(bert.Options{Adapter: adapter}); err == nil {
			t.Error("another encoder took the adapter")
		}
	})
}

func TestTrainingIsTheSameOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	eachTraining(t, func(t *testing.T, m *bert.Model, config bert.TrainConfig) {
		for _, config.Precision = range roundedPrecisions(config) {
			var losses []float64
			for _, threads := range []int{1, 5} {
				runtime.GOMAXPROCS(threads)
				losses = append(losses, newExercise(t, m, config, 20).train(3, new(bert.AdamW)))
			}
			if losses[0] != losses[1] {
				t.Errorf("in %s the losses are %v", config.Precision, losses)
			}
		}
	})
}

func TestRoundedGradientsAreCloseToFloat32(t *testing.T) {
	eachTraining(t, func(t *testing.T, m *bert.Model, config bert.TrainConfig) {
		gradient := func(precision bert.Precision) (all []float32) {
			config.Precision = precision
			e := newExercise(t, m, config, 5)
			_, grads := e.loss()
			e.Backward(grads)
			for _, p := range e.Params() {
				all = append(all, p.Grad.Data...)
			}
			return all
		}
		want := gradient(bert.Float32)
		for _, precision := range roundedPrecisions(config) {
			least := map[bert.Precision]float64{bert.BFloat16: 0.999, bert.Int8: 0.99}[precision]
			if c := cosine(gradient(precision), want); !(c > least) {
				t.Errorf("in %s their cosine is %v", precision, c)
			}
		}
	})
}

func roundedPrecisions(config bert.TrainConfig) []bert.Precision {
	if config.Rank == 0 {
		return []bert.Precision{bert.BFloat16}
	}
	return []bert.Precision{bert.BFloat16, bert.Int8}
}

func TestAllWeightsDoNotTrainInInt8(t *testing.T) {
	if _, err := bert.NewTrainer(bert.Random(small, 1), bert.TrainConfig{Precision: bert.Int8}); err == nil {
		t.Error("there is no error")
	}
}

func TestAStepTouchesOnlyTheWordsOfItsBatch(t *testing.T) {
	e := newExercise(t, bert.Random(small, 1), bert.TrainConfig{}, 1)
	words, optimizer := e.Params()[0], &bert.AdamW{Decay: 0.1}
	for _, ids := range [][]int32{{3, 7}, {7, 9}} {
		before := tensor.New(small.Vocab, small.Hidden)
		before.Copy(words.Value)
		e.seqs = []bert.Sequence{{IDs: ids}}
		e.train(1, optimizer)
		if got := changedRows(before, words.Value); !slices.Equal(got, []int{int(ids[0]), int(ids[1])}) {
			t.Errorf("the batch %v changed the rows %v", ids, got)
		}
	}
}

func TestDropoutDropsItsShareAnewInEachPass(t *testing.T) {
	e := newExercise(t, bert.Random(small, 1), bert.TrainConfig{Dropout: 0.25, Frozen: small.Layers}, 30)
	plain := mustEncode(t, e.model, e.seqs...)
	drops := map[[2]int]int{}
	total := 0
	for range 2 {
		states, _ := e.Forward(e.seqs)
		for i, state := range states {
			for j, x := range state.Data {
				if total++; x == 0 {
					drops[[2]int{i, j}]++
				} else if want := plain[i].Data[j] / 0.75; math.Abs(float64(x-want)) > 1e-5 {
					t.Fatalf("a kept value is %g, want %g", x, want)
				}
			}
		}
	}
	if share := 2 * float64(len(drops)) / float64(total); math.Abs(share-(1-0.75*0.75)) > 0.02 {
		t.Errorf("two passes dropped %.3f of the values", share)
	}
}

func TestAdamWSkipsAGradientThatIsNotFinite(t *testing.T) {
	p := bert.NewParam("p", tensor.New(1, 2))
	p.Grad.Data[0], p.Grad.Data[1] = 1, float32(math.Inf(1))
	var optimizer bert.AdamW
	if norm := optimizer.Step([]*bert.Param{p}); !math.IsInf(norm, 1) || p.Value.Data[0] != 0 || p.Grad.Data[1] != 0 {
		t.Errorf("the norm is %g, the value %v and the gradient %v", norm, p.Value.Data, p.Grad.Data)
	}
}
