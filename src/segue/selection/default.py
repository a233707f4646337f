"""The default selector: `fast` ranks the candidates, and then the reader reads the best of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from segue.errors import PretrainedError
from segue.index.outline import Rows
from segue.selection import reranker
from segue.selection.context import Context
from segue.selection.fast import FastSelector
from segue.selection.folder import damaged, read_config
from segue.selection.judging import Calibration, judge
from segue.selection.reader import OnnxReader, Reader
from segue.selection.selector import Judgement, Ranking

FORMAT = 2  # covers what the reader reads, as well as the files
FIRST_STAGE = "fast"


@dataclass(frozen=True)
class DefaultSelector:
    first_stage: FastSelector
    reader: Reader
    calibration: Calibration

    def rank(self, context: Context, candidates: Rows) -> Judgement:
        return self.rerank(context, candidates, self.first_stage.rank(context, candidates))

    def rerank(self, context: Context, candidates: Rows, first: Ranking) -> Judgement:
        read = self.reader.reading(context)
        return judge(first, candidates, context.index.passages, read, self.calibration)

    @classmethod
    def load(cls, folder: Path) -> Self:
        config = read_config(folder, "default", FORMAT)
        first_stage = FastSelector.load(folder / FIRST_STAGE)
        try:
            if config["format"] == 1:
                return cls(first_stage, reranker.Reranker(folder), reranker.CALIBRATION)
            return cls(first_stage, OnnxReader(folder), Calibration(**config["calibration"]))
        except PretrainedError:
            raise
        except Exception as error:  # neither onnxruntime nor tokenizers has a narrower base class
            raise damaged(folder) from error
