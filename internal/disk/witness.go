package disk

import "sync"

// Witness asks each question once. It is safe for concurrent use, and its zero value is ready.
type Witness struct {
	mutex   sync.RWMutex
	answers Answers
	folders Folders
}

// Ask gives the answer that the question had when this witness first asked it.
func (w *Witness) Ask(question Question) Digest {
	w.mutex.RLock()
	digest, isKnown := w.answers[question]
	w.mutex.RUnlock()
	if isKnown {
		return digest
	}
	answers := Answers{}
	switch question.Kind {
	case target:
		_, _ = answers.EvalSymlinks(&w.folders, question.Path)
	case status:
		_, _ = answers.Stat(question.Path)
	case content:
		_, _ = answers.ReadFile(question.Path)
	default:
		_, _ = answers.ReadDir(question.Path)
	}
	w.Learn(answers)
	return answers[question]
}

// Learn takes in answers that were got a moment ago, and so need not be asked for.
func (w *Witness) Learn(answers Answers) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.answers == nil {
		w.answers = make(Answers, 2*len(answers))
	}
	for question, digest := range answers {
		if digest != unsteady {
			w.answers[question] = digest
		}
	}
}
