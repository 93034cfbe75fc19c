import pandas as pd

from actr_parse.language.features import FEATURES, WordFeatures


def test_the_features_of_two_sentences():
    words = ["She", "said", "that", "they", "were", "“lost.”", "Dogs", "(some)", "chase", "it,"]
    tags = ["PRP", "VBD", "IN", "PRP", "VBD", "JJ", "NNS", "DT", "VBP", "PRP"]
    features = WordFeatures(pd.DataFrame({"word": words, "tag": tags}), [range(6), range(6, 10)])

    def where(name, value=True):
        return features["form"][features[name] == value].tolist()

    assert all(len(features[name]) == len(words) for name in FEATURES)
    assert features["position"].tolist() == [1, 2, 3, 4, 5, 6, 1, 2, 3, 4]
    assert where("sentence_end") == where("punctuated") == ["lost", "it"]
    assert where("ends_in_mark") == ["lost", "some", "it"]
    assert where("number", "plural") == ["they", "were", "dogs"]
    assert where("finite") == ["said", "were", "chase"]
    assert where("length", 7) == ["lost"]
